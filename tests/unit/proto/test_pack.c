#include "proto/pack.h"
#include <setjmp.h>

#include <cmocka.h>

static void an_empty_string_may_come_first(void **state)
{
    (void)state;
    static const unsigned char empty_to_empty[] = {0x81, 0xa0, 0xa0};
    failure why;
    json_auto_t *document = unpack_document(empty_to_empty, sizeof empty_to_empty, &why);
    json_auto_t *expected = json_pack("{s:s}", "", "");
    assert_true(json_equal(document, expected));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_empty_string_may_come_first)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
