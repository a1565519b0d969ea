#include "executor/profile/personal.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/profile/personal_forms.h"
#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

typedef struct {
    const char *column;
    const char *value;
    unsigned kinds;
} example;

static void check(const example *examples, size_t count)
{
    for (const example *each = examples; each < examples + count; each++) {
        unsigned found = personal_in(each->value, personal_by_name(each->column));
        if (found != each->kinds)
            fail_msg("%s = %s: kinds %u, not %u", each->column, each->value, found, each->kinds);
    }
}

static void finds_each_kind_by_its_form(void **state)
{
    (void)state;
    static const example examples[] = {
        {"a", "ann.lee+x@mail.example.org", PERSONAL_EMAIL},
        {"a", "Write to <иван@пример.рф>.", PERSONAL_EMAIL},
        {"a", "+14155550100", PERSONAL_PHONE},
        {"a", "ring +44 (0)20 7946 0018, twice", PERSONAL_PHONE},
        {"a", "(415) 555-0100", PERSONAL_PHONE},
        {"a", "since 2024-01-31 415-555-0100", PERSONAL_PHONE},
        {"a", "06 39 98 00 01", PERSONAL_PHONE},
        {"a", "8 (495) 000-00-01", PERSONAL_PHONE},
        {"a", "paid with 4111 1111 1111 1111 12/27", PERSONAL_CARD},
        {"a", "378282246310005", PERSONAL_CARD},
        {"a", "to GB82 WEST 1234 5698 7654 32 today", PERSONAL_CARD},
        {"a", "DE89370400440532013000", PERSONAL_CARD},
        {"a", "(219-09-9999)", PERSONAL_IDENTITY},
        {"a", "QQ 12 34 56 C", PERSONAL_IDENTITY},
        {"a", "{\"to\": \"a@b.co\", \"n\": \"219-09-9999\"}", PERSONAL_EMAIL | PERSONAL_IDENTITY},
    };
    check(examples, COUNT_OF(examples));
}

static void finds_a_plain_number_by_its_name(void **state)
{
    (void)state;
    static const example examples[] = {
        {"HomePhone2", "555-0100", PERSONAL_PHONE},
        {"mobile_number", "4155550100", PERSONAL_PHONE},
        {"card_no", "1234567812345678", PERSONAL_CARD},
        {"customer_ssn", "219099999", PERSONAL_IDENTITY},
        {"a", "{\"id\":7,\"workPhone\":4155550100}", PERSONAL_PHONE},
        {"a", "Her passport no. X1234567 has expired", PERSONAL_IDENTITY},
        {"a", "my SSN is 219099999", PERSONAL_IDENTITY},
    };
    check(examples, COUNT_OF(examples));
}

static void leaves_what_only_resembles_them(void **state)
{
    (void)state;
    static const example examples[] = {
        {"a", "2024-01-31 10:00:00.123456+01:00", 0},
        {"a", "31-01-2024 10:00", 0},
        {"a", "1706695200000", 0},
        {"a", "+12345678.90", 0},
        {"a", "0.4111111111111111", 0},
        {"a", "4111 1111 1111 1112", 0},
        {"a", "GB83 WEST 1234 5698 7654 32", 0},
        {"a", "192.168.100.200", 0},
        {"a", "978-0-306-40615-7", 0},
        {"a", "123e4567-e89b-12d3-a456-426614174000", 0},
        {"a", "ORD-219-09-9999", 0},
        {"a", "lodash@4.17.21 and @ann", 0},
        {"a", "iPhone 15, 128000 sold", 0},
        {"phone_type", "1234567", 0},
        {"revenue_mobile", "1234567", 0},
        {"phone", "mobile", 0},
        {"a", "((((+", 0},
        {"a", "", 0},
    };
    check(examples, COUNT_OF(examples));
}

static size_t kinds_among(const char *const *texts)
{
    sample_value values[8];
    size_t count = 0;
    for (; texts[count]; count++)
        values[count] = (sample_value){.text = texts[count], .kind = CELL_INTEGER};
    catalog_column column = {.name = (char *)"reference"};
    personal_describe(&column, (sample_values){values, count, false});
    size_t kinds = column.personal.count;
    text_list_release(&column.personal);
    return kinds;
}

static void a_long_id_that_passes_for_a_card_marks_no_column(void **state)
{
    (void)state;
    assert_int_equal(kinds_among((const char *[]){"4111111111111110", "4111111111111111",
                                                  "4111111111111112", NULL}),
                     0);
    assert_int_equal(kinds_among((const char *[]){"4111111111111111", "5555555555554444", NULL}),
                     1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_each_kind_by_its_form),
        cmocka_unit_test(finds_a_plain_number_by_its_name),
        cmocka_unit_test(leaves_what_only_resembles_them),
        cmocka_unit_test(a_long_id_that_passes_for_a_card_marks_no_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
