/* A query that comes again is judged as if it were new, though its tree is kept. */
#include "executor/advice/advice.h"
#include "tests/unit/sql/store_catalog.h"
#include <setjmp.h>

#include <cmocka.h>

#define AUTO_KNOWLEDGE __attribute__((cleanup(knowledge_release)))

static const cell one = {.kind = CELL_INTEGER, .integer = 1};
static const cell nothing = {.kind = CELL_NULL};

static knowledge know_store(void)
{
    return (knowledge){.is_decoded = true, .catalog = store_catalog("sqlite")};
}

static bool pass(void *context, const char *sql, failure *why)
{
    (void)context;
    (void)sql;
    (void)why;
    return true;
}

/* The report on a person's query whose answer is one value. */
static json_t *judge(knowledge *known, const char *sql, cell value)
{
    table_builder *builder = table_builder_new(1);
    table_builder_set_column(builder, 0, "n", COLUMN_INTEGER);
    table_builder_add(builder, value);
    AUTO_BYTES bytes *encoded = table_builder_finish(&builder, false);
    failure why;
    AUTO_TABLE table *rows = table_open(encoded, &why);

    const order given = {.kind = ORDER_QUERY, .doubts = true, .basis = true};
    const source_options options = {0};
    AUTO_REPORT order_report report = {0};
    AUTO_ADVICE advice stage = {
        .given = &given, .options = &options, .known = known, .report = &report};
    assert_true(advice_attempt(&stage, NULL, sql, pass, NULL, &why));
    advice_judge(&stage, rows);
    return shape_to_json(&order_report_shape, &report);
}

/* `cause` is NULL for no doubt. */
static void assert_doubt(knowledge *known, const char *sql, cell value, const char *cause)
{
    json_auto_t *report = judge(known, sql, value);
    const char *found = field_text(json_array_get(field(report, "doubts"), 0), "cause");
    assert_string_equal(found ? found : "none", cause ? cause : "none");
}

static void a_kept_tree_gives_the_same_doubts_and_basis(void **state)
{
    (void)state;
    static const char *const queries[] = {
        "SELECT sum(o.total) FROM orders o JOIN items i ON i.order_id = o.id",
        "SELECT quantity / line FROM items WHERE line > 3",
        "SELECT quantity / line FROM items WHERE line > 4",
        "SELECT strftime('%Y', seen) FROM orders",
    };
    AUTO_KNOWLEDGE knowledge known = know_store();
    for (size_t turn = 0; turn < 3 * COUNT_OF(queries); turn++) {
        const char *sql = queries[turn % COUNT_OF(queries)];
        AUTO_KNOWLEDGE knowledge fresh = know_store();
        json_auto_t *expected = judge(&fresh, sql, one);
        json_auto_t *report = judge(&known, sql, one);
        assert_true(field(report, "doubts") && field(report, "basis"));
        assert_true(json_equal(report, expected));
    }
    assert_int_equal(known.trees.count, COUNT_OF(queries));
}

static void doubts_follow_the_present_rows(void **state)
{
    (void)state;
    static const char sql[] = "SELECT sum(total) FROM orders";
    AUTO_KNOWLEDGE knowledge known = know_store();
    assert_doubt(&known, sql, one, NULL);
    assert_doubt(&known, sql, nothing, "nothing_aggregated");
    assert_doubt(&known, sql, one, NULL);
}

static void doubts_follow_the_present_catalog(void **state)
{
    (void)state;
    static const char sql[] = "SELECT quantity / line FROM items";
    AUTO_KNOWLEDGE knowledge known = know_store();
    assert_doubt(&known, sql, one, "integer_division");
    knowledge_release(&known);
    known.catalog.dialect = text_copy("sqlite");
    known.is_decoded = true;
    store_table(&known.catalog, "items", "line integer,quantity real");
    assert_doubt(&known, sql, one, NULL);
}

static void only_a_few_small_trees_are_kept(void **state)
{
    (void)state;
    AUTO_KNOWLEDGE knowledge known = know_store();
    AUTO_FREE char *long_text =
        text_format("SELECT 1 FROM items%*s", QUERY_CACHE_TEXT_MAX_BYTES, "");
    assert_doubt(&known, long_text, one, NULL);
    AUTO_BUFFER buffer wide = {0};
    for (int i = 0; i < 100; i++)
        buffer_append_text(&wide, i == 0 ? "SELECT *" : ", *");
    buffer_append_text(&wide, " FROM orders");
    assert_doubt(&known, buffer_text(&wide), one, NULL);
    assert_int_equal(known.trees.count, 0);

    for (int i = 0; i < 2 * QUERY_CACHE_PLACES; i++) {
        AUTO_FREE char *sql = text_format("SELECT quantity / line FROM items WHERE line = %d", i);
        assert_doubt(&known, sql, one, "integer_division");
    }
    assert_int_equal(known.trees.count, QUERY_CACHE_PLACES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kept_tree_gives_the_same_doubts_and_basis),
        cmocka_unit_test(doubts_follow_the_present_rows),
        cmocka_unit_test(doubts_follow_the_present_catalog),
        cmocka_unit_test(only_a_few_small_trees_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
