#include "sql/basis.h"
#include "tests/unit/sql/store_catalog.h"
#include <setjmp.h>

#include <cmocka.h>

/* The values of the objects and lists, in their order. */
static void flatten(buffer *out, json_t *value)
{
    const char *name;
    size_t index;
    json_t *child;
    json_object_foreach (value, name, child)
        if (json_is_true(child))
            buffer_printf(out, "%s ", name);
        else
            flatten(out, child);
    json_array_foreach (value, index, child)
        flatten(out, child);
    if (json_is_string(value))
        buffer_printf(out, "%s ", json_string_value(value));
    if (json_is_integer(value))
        buffer_printf(out, "+%d ", (int)json_integer_value(value));
}

static void expect(const char *list, const char *sql, const char *wanted)
{
    AUTO_CATALOG source_catalog catalog = store_catalog("postgres");
    AUTO_QUERY sql_query *query = sql_resolve(sql, &catalog);
    json_auto_t *basis = sql_basis(query);
    AUTO_BUFFER buffer told = {0};
    size_t index;
    json_t *item;
    json_array_foreach (field(basis, list), index, item) {
        buffer_append_text(&told, index > 0 ? "| " : "");
        flatten(&told, item);
    }
    buffer_truncate(&told, told.size - (told.size > 0));
    assert_string_equal(basis ? buffer_text(&told) : "(none)", wanted);
}

static void conditions_are_told_as_tests(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"status != 'void' AND total >= 5",
         "not_equal orders status void | at_least orders total 5"},
        {"status NOT IN ('a', 'b')", "not_in orders status a b"},
        {"id IN (1,2,3,4,5,6,7,8,9,10,11,12,13,14)", "in orders id 1 2 3 4 5 6 7 8 9 10 11 12 +2"},
        {"total >= :least AND id IN :ids", "at_least orders total :least | in orders id :ids"},
        {"total BETWEEN 1 AND 2", "between orders total 1 2"},
        {"shipped_on IS NOT NULL", "not_null orders shipped_on"},
        {"status LIKE '%a%' OR status NOT LIKE 'b%'",
         "any contains orders status a not_starts orders status b"},
        {"status LIKE '%a'", "ends orders status a"},
        {"status LIKE 'a_b%'", "status LIKE 'a_b%'"},
        {"NOT (total > 1 AND total < 2)", "not all greater orders total 1 less orders total 2"},
        {"extract(year FROM ordered_on) = 2024", "equal year orders ordered_on 2024"},
        {"CAST(strftime('%Y', ordered_on) AS INTEGER) = 2024", "equal year orders ordered_on 2024"},
        {"date_trunc('month', ordered_on) < date_trunc('month', now())",
         "less month orders ordered_on date_trunc('month', now())"},
        {"total * 2 > 9", "greater total * 2 9"},
        {"total > ALL (SELECT price FROM products)", "total > ALL (SELECT price FROM products)"},
        {"NOT EXISTS (SELECT 1 FROM items WHERE order_id = orders.id)",
         "not exists SELECT 1 FROM items WHERE order_id = orders.id items"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *sql = text_format("SELECT id FROM orders WHERE %s", cases[i][0]);
        expect("filters", sql, cases[i][1]);
    }
}

static void a_filter_on_a_part_is_not_passed_off_as_one_on_the_whole(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"SELECT c.id FROM customers c JOIN orders o ON o.customer_id = c.id AND o.total > 1",
         "greater orders total 1"},
        {"SELECT c.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.total > 1",
         "greater orders total 1 in_part"},
        {"SELECT (SELECT count(*) FROM orders WHERE total > 1), count(*) FROM orders",
         "greater orders total 1 in_part"},
        {"SELECT id FROM orders WHERE total > 1 UNION SELECT id FROM products",
         "greater orders total 1 in_part"},
        {"WITH big AS (SELECT * FROM orders WHERE total > 1) SELECT count(*) FROM big",
         "greater orders total 1"},
        {"SELECT 1 FROM customers a, customers b WHERE a.country = b.country",
         "equal customers country a customers country b"},
        {"SELECT status, sum(total) s FROM orders GROUP BY 1 HAVING count(*) > 2"
         " ORDER BY s DESC LIMIT 3 OFFSET 1",
         "greater count 2 | highest 3 sum orders total 1"},
        {"SELECT nothing FROM orders WHERE total > 1", "(none)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect("filters", cases[i][0], cases[i][1]);
}

static void tables_measures_and_groups_are_told(void **state)
{
    (void)state;
    static const char sql[] =
        "WITH o AS (SELECT * FROM orders) SELECT country, round(avg(total)), count(DISTINCT o.id),"
        " sum(total) FILTER (WHERE total > 1) FROM o JOIN customers c ON c.id = customer_id"
        " GROUP BY 1";
    expect("tables", sql, "orders | customers");
    expect("groups", sql, "customers country");
    expect("measures", sql,
           "avg orders total | count_distinct orders id | sum(total) FILTER (WHERE total > 1)");
}

static void too_many_filters_are_not_told_in_part(void **state)
{
    (void)state;
    AUTO_BUFFER buffer sql = {0};
    buffer_append_text(&sql, "SELECT id FROM orders WHERE total > 0");
    for (int i = 0; i < 50; i++)
        buffer_printf(&sql, " AND id <> %d", i);
    expect("filters", buffer_text(&sql), "(none)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conditions_are_told_as_tests),
        cmocka_unit_test(a_filter_on_a_part_is_not_passed_off_as_one_on_the_whole),
        cmocka_unit_test(tables_measures_and_groups_are_told),
        cmocka_unit_test(too_many_filters_are_not_told_in_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
