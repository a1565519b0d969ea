#include "common/text.h"
#include "eval/metrics/choice.h"
#include "eval/metrics/row_set.h"
#include "eval/metrics/statistics.h"
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static cell integer(int64_t value)
{
    return (cell){.kind = CELL_INTEGER, .integer = value};
}

static cell real(double value)
{
    return (cell){.kind = CELL_FLOAT, .real = value};
}

static cell text(const char *value)
{
    return (cell){.kind = CELL_TEXT, .text = value, .size = strlen(value)};
}

static digest digest_cells(column_type type, size_t width, const cell *cells, size_t count)
{
    table_builder *builder = table_builder_new(width);
    for (size_t column = 0; column < width; column++)
        table_builder_set_column(builder, column, "c", type);
    for (size_t index = 0; index < count; index++)
        table_builder_add(builder, cells[index]);
    AUTO_BYTES bytes *encoded = table_builder_finish(&builder, false);
    failure why;
    AUTO_TABLE table *rows = table_open(encoded, &why);
    assert_non_null(rows);
    return row_set_digest(rows);
}

#define TYPED(type, width, ...)                                                                    \
    digest_cells(type, width, (cell[]){__VA_ARGS__}, sizeof((cell[]){__VA_ARGS__}) / sizeof(cell))
#define ROWS(width, ...) TYPED(COLUMN_MIXED, width, __VA_ARGS__)
#define DECIMAL(digits) TYPED(COLUMN_DECIMAL, 1, text(digits))

static bool same(digest left, digest right)
{
    return text_equal(left.hex, right.hex);
}

static void rows_compare_as_sets(void **state)
{
    (void)state;
    assert_true(same(ROWS(1, integer(1), integer(2), integer(1)), ROWS(1, integer(2), integer(1))));
    assert_false(same(ROWS(2, integer(1), integer(2)), ROWS(2, integer(2), integer(1))));
    assert_false(same(ROWS(2, integer(1), integer(2)), ROWS(1, integer(1), integer(2))));
    assert_false(same(ROWS(2, text("a,"), text("b")), ROWS(2, text("a"), text(",b"))));
    assert_false(same(ROWS(1, (cell){0}), ROWS(1, text(""))));
    assert_false(same(ROWS(1, (cell){0}), digest_cells(COLUMN_TEXT, 1, NULL, 0)));
    assert_true(same(digest_cells(COLUMN_TEXT, 2, NULL, 0), digest_cells(COLUMN_TEXT, 1, NULL, 0)));
}

static void numbers_compare_by_exact_value(void **state)
{
    (void)state;
    assert_true(same(ROWS(1, integer(100)), ROWS(1, real(100))));
    assert_true(same(ROWS(1, integer(0)), ROWS(1, real(-0.0))));
    assert_true(same(ROWS(1, integer(100)), DECIMAL("100.00")));
    assert_true(same(ROWS(1, real(0.5)), DECIMAL("0.50")));
    assert_false(same(ROWS(1, real(0.1)), DECIMAL("0.1")));
    assert_false(same(ROWS(1, integer(1)), DECIMAL("100")));
    assert_false(same(ROWS(1, integer(1)), ROWS(1, text("1"))));
    assert_false(same(ROWS(1, real(0.3)), ROWS(1, real(0.1 + 0.2))));
    assert_false(same(ROWS(1, integer(9007199254740993)), ROWS(1, real(9007199254740992.0))));
}

static void assert_interval(interval range, float low, float high)
{
    assert_float_equal(range.low, low, 1e-4);
    assert_float_equal(range.high, high, 1e-4);
}

static void intervals_and_p_values_match_known_ones(void **state)
{
    (void)state;
    assert_interval(share_interval(81, 263), 0.2553F, 0.3662F);
    assert_interval(share_interval(0, 20), 0, 0.1611F);
    assert_interval(paired_interval((paired_counts){36, 2, 12, 0}), 0.0569F, 0.3404F);
    assert_interval(paired_interval((paired_counts){20, 2, 12, 16}), 0.0562F, 0.3292F);
    assert_float_equal(paired_p_value((paired_counts){5, 1, 9, 5}), 22.0 / 1024, 1e-6);
    assert_float_equal(paired_p_value((paired_counts){5, 0, 0, 5}), 1, 1e-6);
}

/* A letter is a result with rows; 0 is an empty one, ! a failure and ~ a cut result. */
static size_t winner(const char *results, size_t *votes)
{
    enum { RESULTS_MAX = 8 };
    static failure error;
    char digests[RESULTS_MAX][2] = {0};
    eval_row rows[RESULTS_MAX] = {0};
    AUTO_ROWS row_list candidates = {0};
    for (size_t index = 0; results[index]; index++) {
        char result = digests[index][0] = results[index];
        rows[index].prediction = result == '!' ? (query_outcome){.error = &error}
                                               : (query_outcome){.digest = digests[index],
                                                                 .row_count = result != '0',
                                                                 .truncated = result == '~'};
        row_list_add(&candidates, &rows[index]);
    }
    vote_result chosen = choose_by_vote(&candidates);
    *votes = chosen.agreeing;
    return chosen.winner;
}

static void the_largest_group_with_rows_wins(void **state)
{
    (void)state;
    size_t votes;
    assert_int_equal(winner("abb", &votes), 1);
    assert_int_equal(votes, 2);
    assert_int_equal(winner("abba", &votes), 0);
    assert_int_equal(winner("!!~~00a", &votes), 6);
    assert_int_equal(winner("!~00", &votes), 2);
    assert_int_equal(winner("!!", &votes), 0);
    assert_int_equal(votes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_compare_as_sets),
        cmocka_unit_test(numbers_compare_by_exact_value),
        cmocka_unit_test(intervals_and_p_values_match_known_ones),
        cmocka_unit_test(the_largest_group_with_rows_wins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
