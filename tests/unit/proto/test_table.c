#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/table_header.h"
#include <math.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define WHOLE(value)                                                                               \
    {                                                                                              \
        .kind = CELL_INTEGER, .integer = (value)                                                   \
    }
#define REAL(value)                                                                                \
    {                                                                                              \
        .kind = CELL_FLOAT, .real = (value)                                                        \
    }
#define WORDS(value)                                                                               \
    {                                                                                              \
        .kind = CELL_TEXT, .text = (value), .size = sizeof(value) - 1                              \
    }
#define TABLE(columns, ...)                                                                        \
    table_of((columns), (cell[]){__VA_ARGS__}, COUNT_OF(((cell[]){__VA_ARGS__})))

static table *table_of(size_t columns, const cell *cells, size_t count)
{
    table_builder *builder = table_builder_new(columns);
    for (size_t i = 0; i < count; i++)
        table_builder_add(builder, cells[i]);
    for (size_t i = 0; i < columns; i++)
        table_builder_set_column(builder, i, "c",
                                 table_builder_observed_type(builder, i, COLUMN_TEXT));
    AUTO_BYTES bytes *encoded = table_builder_finish(&builder, false);
    failure why;
    return table_open(encoded, &why);
}

static void values_reach_json_exactly(void **state)
{
    (void)state;
    AUTO_TABLE table *values =
        TABLE(6, WHOLE(9007199254740993), REAL(0.1), REAL(2), REAL(-INFINITY), WORDS("a\xff\0"),
              {.kind = CELL_NULL}, WORDS("an unfinished row"));
    json_auto_t *rows = table_rows_to_json(values, SIZE_MAX);
    AUTO_BUFFER buffer text = {0};
    json_append(&text, rows);
    assert_string_equal(
        text.data, "[[\"9007199254740993\", 0.1, 2.0, \"-Infinity\", \"a\uFFFD\\u0000\", null]]");
}

static bool agree(table *left, table *right)
{
    bool equal = text_equal(table_digest(left).hex, table_digest(right).hex);
    table_destroy(&left);
    table_destroy(&right);
    return equal;
}

static void digests_compare_rows_in_any_order(void **state)
{
    (void)state;
    assert_true(agree(TABLE(1, WHOLE(1), WHOLE(2)), TABLE(1, REAL(2), REAL(1.0000000001))));
    assert_true(agree(TABLE(1, REAL(0.1 + 0.2)), TABLE(1, REAL(0.3))));
    assert_false(agree(TABLE(1, WHOLE(1), WHOLE(1)), TABLE(1, WHOLE(1))));
    assert_false(agree(TABLE(1, WHOLE(12345678901)), TABLE(1, WHOLE(12345678902))));
    assert_false(agree(TABLE(2, WORDS("a"), WORDS("bc")), TABLE(2, WORDS("ab"), WORDS("c"))));
    assert_false(agree(TABLE(1, WHOLE(1)), TABLE(1, WORDS("1"))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_reach_json_exactly),
        cmocka_unit_test(digests_compare_rows_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
