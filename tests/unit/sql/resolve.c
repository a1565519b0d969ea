#include "sql/inspect.h"
#include "tests/unit/sql/store_catalog.h"
#include <setjmp.h>

#include <cmocka.h>

typedef const char *const pair[2];
typedef void describer(buffer *out, const sql_query *query);

static void check(const char *dialect, const pair *cases, size_t count, describer *describe)
{
    AUTO_CATALOG source_catalog catalog = store_catalog(dialect);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        AUTO_QUERY sql_query *query = sql_resolve(cases[i][0], &catalog);
        AUTO_BUFFER buffer found = {0};
        if (query)
            describe(&found, query);
        const char *text = query ? buffer_text(&found) + (found.size > 0) : "unread";
        if (!text_equal(text, cases[i][1])) {
            print_error("%s: %s\n  gave %s\n", dialect, cases[i][0], text);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

#define CHECK(dialect, cases, describe) check(dialect, cases, COUNT_OF(cases), describe)

/* Each output's origin, and then each fault. */
static void origins(buffer *out, const sql_query *query)
{
    for (size_t i = 0; i < query->root->outputs.count; i++) {
        sql_origin origin = query->root->outputs.items[i].origin;
        if (origin.column)
            buffer_printf(out, " %s.%s", origin.table->name, origin.column->name);
        else
            buffer_append_text(out, " -");
    }
    for (size_t i = 0; i < query->exprs.count; i++) {
        const sql_expr *expr = query->exprs.items[i];
        if (expr->fault != SQL_SOUND)
            buffer_printf(out, " %s:%s", expr->fault == SQL_AMBIGUOUS ? "ambiguous" : "unknown",
                          expr->name.text);
    }
}

static void names_are_followed_through_scopes(void **state)
{
    (void)state;
    static const pair cases[] = {
        {"SELECT p.*, 1 FROM PRODUCTS p", "products.id products.name products.price -"},
        {"SELECT b, a FROM (SELECT total AS b, id + 1 a FROM orders) t", "orders.total -"},
        {"WITH orders(n) AS (SELECT name FROM products) SELECT * FROM orders", "products.name"},
        {"WITH RECURSIVE t AS (SELECT id FROM orders UNION SELECT id + 1 FROM t) SELECT id FROM t",
         "-"},
        {"SELECT id, total FROM orders UNION SELECT id, 1 FROM orders ORDER BY total",
         "orders.id -"},
        {"SELECT name FROM customers c WHERE EXISTS (SELECT 1 FROM orders WHERE id = c.id AND "
         "country = '')",
         "customers.name"},
        {"SELECT 1 FROM customers, (SELECT country) t", "- unknown:country"},
        {"SELECT region_id, zone FROM customers JOIN regions USING (region_id)",
         "customers.region_id regions.zone"},
        {"SELECT id, name FROM customers NATURAL JOIN products", "customers.id customers.name"},
        {"SELECT name FROM customers, products", "- ambiguous:name"},
        {"SELECT total AS id FROM orders, products GROUP BY 1 ORDER BY id", "orders.total"},
        {"SELECT value, j.key FROM customers, json_each(name) j", "- -"},
        {"SELECT DEFAULT::int, CAST(DEFAULT AS int) IS NULL", "- -"},
        {"SELECT 1; SELECT 2", "unread"},
        {"DELETE FROM orders", "unread"},
        {"WITH gone AS (DELETE FROM orders RETURNING id) SELECT 1", "unread"},
        {"SELECT 'open", "unread"},
    };
    CHECK("sqlite", cases, origins);
    CHECK("postgres", cases, origins);
}

static void each_dialect_keeps_its_own_rules(void **state)
{
    (void)state;
    static const pair sqlite[] = {
        {"SELECT [Tax Rate (%)], `zone` year, headoffice AS 'x', rowid FROM regions LIMIT 1, 2",
         "regions.Tax Rate (%) regions.zone regions.HeadOffice -"},
        {"SELECT total * 2 AS twice FROM orders WHERE twice == 1 AND status IS NOT 'a' AND due "
         "GLOB '*'",
         "-"},
        {"SELECT line FROM items i JOIN orders o JOIN products p ON o.id = order_id", "items.line"},
        {"SELECT * FROM (SELECT 1 a, name FROM customers) JOIN products USING (name)",
         "- customers.name products.id products.price"},
        {"WITH a AS (SELECT * FROM b), b AS (SELECT code FROM \"group\") SELECT * FROM a",
         "group.code"},
        {"SELECT c.name FROM customers c, products ORDER BY name", "customers.name ambiguous:name"},
    };
    static const pair postgres[] = {
        {"SELECT \"HeadOffice\", HeadOffice FROM public.regions",
         "regions.HeadOffice - unknown:headoffice"},
        {"SELECT total * 2 AS twice FROM orders WHERE twice = 1", "- unknown:twice"},
        {"SELECT 1 FROM items JOIN orders ON id = order_id JOIN products p ON p.id = product_id",
         "-"},
        {"SELECT * FROM (SELECT 1 a, name FROM customers) t JOIN products USING (name)",
         "customers.name - products.id products.price"},
        {"WITH products AS (SELECT price FROM products) SELECT * FROM products", "products.price"},
        {"SELECT x, count FROM customers, LATERAL (SELECT country x, count(*)) t",
         "customers.country -"},
        {"SELECT c, $a$ ' $a$, E'\\'' /* /* */ */ FROM customers c ORDER BY name", "- - -"},
    };
    CHECK("sqlite", sqlite, origins);
    CHECK("postgres", postgres, origins);
}

/* Of the outputs, the FROM and the WHERE. */
static void spans(buffer *out, const sql_query *query)
{
    const sql_select *select = query->root->right ? query->root->right : query->root;
    for (size_t i = 0; i < select->items.count; i++)
        buffer_printf(out, "|%.*s", SQL_TEXT(query, select->items.items[i].expr->span));
    if (select->sources.count > 0)
        buffer_printf(out, "|%.*s", SQL_TEXT(query, select->from));
    if (select->where)
        buffer_printf(out, "|%.*s", SQL_TEXT(query, select->where->span));
    if (select != query->root)
        buffer_printf(out, "|%.*s", SQL_TEXT(query, select->span));
}

static void a_span_is_the_whole_node(void **state)
{
    (void)state;
    static const pair cases[] = {
        {"SELECT (1 + 2) * (3) a, ((-4)), 'é''' AS b, now(), - (1)",
         "(1 + 2) * (3)|-4|'é'''|now()|- (1)"},
        {"SELECT count(*) FILTER (WHERE 1 IS NOT NULL) OVER (), sum(1) OVER w WINDOW w AS ()",
         "count(*) FILTER (WHERE 1 IS NOT NULL) OVER ()|sum(1) OVER w"},
        {"SELECT (1)::double precision d, CAST(1 AS numeric(3, 1)), DATE '2020-01-01', INTERVAL "
         "'1' DAY",
         "(1)::double precision|CAST(1 AS numeric(3, 1))|DATE '2020-01-01'|INTERVAL '1' DAY"},
        {"SELECT CASE WHEN 1 THEN 2 END x, (SELECT 1 LIMIT 1), 1 NOT IN (SELECT 2), 'a' COLLATE "
         "nocase",
         "CASE WHEN 1 THEN 2 END|(SELECT 1 LIMIT 1)|1 NOT IN (SELECT 2)|'a' COLLATE nocase"},
        {"SELECT 1 FROM (orders o JOIN items ON (o.id = 1)) -- why\nWHERE (total > 1) OR due IS "
         "NULL;",
         "1|(orders o JOIN items ON (o.id = 1))|(total > 1) OR due IS NULL"},
        {"SELECT 1 UNION SELECT id FROM orders ORDER BY 1", "id|orders|SELECT id FROM orders"},
    };
    CHECK("sqlite", cases, spans);
    CHECK("postgres", cases, spans);
}

static void a_bare_table_follows_the_search_path(void **state)
{
    (void)state;
    AUTO_CATALOG source_catalog catalog = store_catalog("postgres");
    catalog_find_table(&catalog, "orders")->bare_name = text_copy("");
    store_table(&catalog, "marts.orders", "id integer")->bare_name = text_copy("orders");
    AUTO_QUERY sql_query *query = sql_resolve("SELECT 1 FROM orders a, public.orders b", &catalog);
    assert_string_equal(query->sources.items[0]->table->name, "marts.orders");
    assert_string_equal(query->sources.items[1]->table->name, "orders");
}

static void what_is_too_large_is_not_read(void **state)
{
    (void)state;
    AUTO_CATALOG source_catalog catalog = store_catalog("sqlite");
    AUTO_BUFFER buffer chain = {0};
    AUTO_BUFFER buffer doubling = {0};
    buffer_append_text(&chain, "SELECT 1");
    for (int i = 0; i < 20000; i++)
        buffer_append_text(&chain, "+1");
    buffer_append_text(&doubling, "WITH t0 AS (SELECT 1)");
    for (int i = 0; i < 60; i++)
        buffer_printf(&doubling, ", t%d AS (SELECT *, * FROM t%d)", i + 1, i);
    buffer_append_text(&doubling, " SELECT 1");
    assert_null(sql_resolve(chain.data, &catalog));
    assert_null(sql_resolve(doubling.data, &catalog));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_followed_through_scopes),
        cmocka_unit_test(each_dialect_keeps_its_own_rules),
        cmocka_unit_test(a_span_is_the_whole_node),
        cmocka_unit_test(a_bare_table_follows_the_search_path),
        cmocka_unit_test(what_is_too_large_is_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
