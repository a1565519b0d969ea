#include "common/json.h"
#include "common/text.h"
#include "proto/chart/chart.h"
#include "proto/meaning.h"
#include "proto/table_zone.h"
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static cell cell_of(const json_t *value)
{
    if (json_is_integer(value))
        return (cell){.kind = CELL_INTEGER, .integer = json_integer_value(value)};
    if (json_is_real(value))
        return (cell){.kind = CELL_FLOAT, .real = json_real_value(value)};
    if (json_is_null(value))
        return (cell){.kind = CELL_NULL};
    return (cell){
        .kind = CELL_TEXT, .text = json_string_value(value), .size = json_string_length(value)};
}

/* From the members of a JSON object of columns, with ' for ". A name may end in "/MEANING" or in
 * "/zoned". */
static table *table_of(const char *members)
{
    AUTO_FREE char *text = text_format("{%s}", members);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_auto_t *columns = json_loads(text, 0, NULL);
    assert_non_null(columns);
    table_builder *builder = table_builder_new(json_object_size(columns));
    const char *name;
    json_t *cells = json_object_iter_value(json_object_iter(columns));
    size_t row_count = json_array_size(cells);
    for (size_t row = 0; row < row_count; row++)
        json_object_foreach (columns, name, cells)
            table_builder_add(builder, cell_of(json_array_get(cells, row)));
    size_t column = 0;
    json_object_foreach (columns, name, cells) {
        const char *meaning = strchr(name, '/') ? strchr(name, '/') + 1 : "";
        bool is_zoned = text_equal(meaning, "zoned");
        column_type type = table_builder_observed_type(builder, column, COLUMN_TEXT);
        table_builder_set_column(builder, column, name, is_zoned ? COLUMN_TIMESTAMPTZ : type);
        table_builder_set_meaning(builder, column++, is_zoned ? "" : meaning);
    }
    AUTO_BYTES bytes *encoded = table_builder_finish(&builder, false);
    failure why;
    return table_open(encoded, &why);
}

static void the_format_follows_what_the_columns_are(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"sentence", "'c': []"},
        {"scalar", "'c': [1]"},
        {"table", "'a': ['x', 'y'], 'b': ['z', 'w']"},
        {"bar", "'region': ['north', 'south'], 'n': [12, 7]"},
        {"bar", "'region': ['north', null], 'paid': [12, 7]"},
        {"pie", "'region': ['north', 'south'], 'share': [0.6, 0.4]"},
        {"scatter", "'weight': [1.5, 2.5], 'price': [12, 7]"},
        {"table", "'name': ['a', 'a', 'b'], 'total': [9, 8, 7]"},
        /* Keys and periods are no amounts. */
        {"table", "'name': ['a', 'b'], 'id': [40, 60]"},
        {"table", "'name': ['a', 'b'], 'CustomerId': [1, 2]"},
        {"table", "'name': ['a', 'b'], 'postal_code': [75001, 10115]"},
        {"table", "'name': ['a', 'b'], 'founded': [1987, 2004]"},
        {"table", "'name': ['a', 'b'], 'birth_month': [3, 11]"},
        {"table", "'order_id': [7, 3, 9], 'total': [90, 80, 70]"},
        {"bar", "'name': ['a', 'b'], 'total': [1987, 2004]"},
        {"bar", "'name': ['a', 'b'], 'sales_this_year': [30, 200]"},
        {"bar", "'name': ['a', 'b'], 'days': [3, 11]"},
        {"bar", "'rating': [1, 2, 3], 'count': [4, 9, 2]"},
        /* Periods, however they are written. */
        {"line", "'c': ['2024-01', '2024-02'], 'v': [1, 5]"},
        {"line", "'issue_year': [2021, 2022, 2023], 'permits': [1, 2, 1]"},
        {"line", "'y': [2023.0, 2022.0, 2021.0], 'v': [3, 2, 1]"},
        {"line", "'Год': [1850, 1851], 'v': [3, 2]"},
        {"line", "'month': ['01', '02', '03'], 'v': [1, 2, 1]"},
        {"line", "'orderMonth': [1, 3, 2], 'v': [1, 4, 2]"},
        {"line", "'c': ['2024-Q1', '2024-Q2', null], 'v': [1, 2, 1]"},
        {"line", "'c': ['April    ', 'February ', 'March    '], 'v': [1, 3, 2]"},
        /* A ranking is no series, and nor are records that share a day. */
        {"table", "'day': ['2024-03-01', '2024-01-01', '2024-02-01'], 'price': [9, 8, 7]"},
        {"bar", "'year': [2022, 2024, 2023], 'count': [9, 8, 7]"},
        {"table", "'day': ['2024-01-01', '2024-01-01', '2024-02-01'], 'v': [1, 9, 2]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_TABLE table *rows = table_of(cases[i][1]);
        AUTO_CHART chart chosen = chart_choose(rows, NULL);
        if (!text_equal(chart_format(&chosen, rows), cases[i][0]))
            fail_msg("%s gives %s", cases[i][1], chart_format(&chosen, rows));
    }
}

static void expect_chart(const char *members, const char *expected)
{
    AUTO_TABLE table *rows = table_of(members);
    AUTO_CHART chart chosen = chart_choose(rows, NULL);
    AUTO_BUFFER buffer text = {0};
    buffer_printf(&text, "%s %s", chart_format(&chosen, rows), chart_kind_names[chosen.kind]);
    for (size_t i = 0; i < chosen.series.count; i++)
        buffer_printf(&text, " %d%s", (int)chosen.series.items[i].panel,
                      chosen.series.items[i].unit);
    if (chosen.places)
        json_append(&text, chosen.places);
    assert_string_equal(text.data, expected);
}

static void unlike_measures_get_their_own_panels(void **state)
{
    (void)state;
    expect_chart("'k': ['a', 'b'], 'x': [90000, 50000], 'y': [3, 9], 'z': [-40000, 0], 'w': [0, 0]",
                 "bar bar 0 1 0 0");
    expect_chart("'k': ['a', 'b'], 'x/money:2': ['$9.00', '$1.00'], 'y': [3, 9],"
                 "'z/interval': ['1 day', '02:00:00']",
                 "table bar 0 1 2hours");
}

static void periods_that_a_client_cannot_place_are_placed(void **state)
{
    (void)state;
    expect_chart("'m': ['Mar', null, 'Jan', 'Apr'], 'v': [1, 3, 2, 4]",
                 "line line 0[3.0, null, 1.0, 4.0]");
    expect_chart("'month': [11, 12, 1, 2], 'v': [1, 3, 2, 4]",
                 "line line 0[11.0, 12.0, 13.0, 14.0]");
    expect_chart("'week': ['2024-00', '2024-27'], 'v': [1, 3]", "line line 0[2024.0, 2024.5]");
}

static void money_and_intervals_are_amounts(void **state)
{
    (void)state;
    static const struct {
        const char *column;
        double amount;
    } cases[] = {
        {"'c/money:2': ['-$1,200.50']", -1200.5},
        {"'c/money:2': ['(1.200,50 €)']", -1200.5},
        {"'c/money:0': ['￥1,200']", 1200},
        {"'c/money:3': ['KD 1.200']", 1.2},
        {"'c/interval': ['-00:00:01.5']", -1.5},
        {"'c/interval': ['1 year 2 mons -3 days +100:05:06']", 36842706},
        {"'c/interval': ['-1 days +23:00:00']", -3600},
    };
    double amount;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_TABLE table *rows = table_of(cases[i].column);
        assert_true(table_cell_amount(rows, 0, 0, &amount));
        assert_true(amount == cases[i].amount);
    }
    AUTO_TABLE table *endless = table_of("'c/interval': ['infinity']");
    assert_false(table_cell_amount(endless, 0, 0, &amount));
}

static void zoned_times_are_shown_in_a_zone(void **state)
{
    (void)state;
    AUTO_TABLE table *utc = table_of(
        "'c/zoned': ['2026-07-01T02:30:00.25Z', '2026-01-01T03:30:00Z', 'Infinity', null]");
    assert_null(table_in_zone(utc, NULL));
    AUTO_TABLE table *local = table_in_zone(utc, "America/St_Johns");
    assert_string_equal(table_cell(local, 0, 0).text, "2026-07-01T00:00:00.25-02:30");
    assert_string_equal(table_cell(local, 1, 0).text, "2026-01-01T00:00:00-03:30");
    assert_string_equal(table_cell(local, 2, 0).text, "Infinity");
    assert_int_equal(table_cell(local, 3, 0).kind, CELL_NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_format_follows_what_the_columns_are),
        cmocka_unit_test(unlike_measures_get_their_own_panels),
        cmocka_unit_test(periods_that_a_client_cannot_place_are_placed),
        cmocka_unit_test(money_and_intervals_are_amounts),
        cmocka_unit_test(zoned_times_are_shown_in_a_zone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
