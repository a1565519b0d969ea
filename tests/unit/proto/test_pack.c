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

static void texts_of_any_length_come_back_and_must_be_utf8(void **state)
{
    (void)state;
    static const char letters[] = "0123456789012345678901234567890123456789";
    for (size_t size = 1; size < sizeof letters; size++) {
        json_auto_t *sent = json_pack("{s%s%}", letters, size, letters, size);
        AUTO_BUFFER buffer packed = {0};
        pack_append(&packed, sent);
        failure why;
        json_auto_t *read = unpack_document(packed.data, packed.size, &why);
        assert_true(json_equal(read, sent));
        for (size_t at = 0; at < packed.size; at++) {
            char right = packed.data[at];
            packed.data[at] = (char)0xC1; /* in no UTF-8, and no type's byte */
            assert_null(unpack_document(packed.data, packed.size, &why));
            packed.data[at] = right;
        }
    }
}

static void packing_stops_past_the_depth_given(void **state)
{
    (void)state;
    json_auto_t *nested = json_pack("{s[{}]}", "a");
    AUTO_BUFFER buffer packed = {0};
    assert_true(pack_append_within(&packed, nested, 3));
    assert_false(pack_append_within(&packed, nested, 2));
    assert_false(pack_append_within(&packed, nested, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_string_may_come_first),
        cmocka_unit_test(texts_of_any_length_come_back_and_must_be_utf8),
        cmocka_unit_test(packing_stops_past_the_depth_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
