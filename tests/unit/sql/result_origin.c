#include "sql/result_origin.h"
#include "common/text.h"
#include <setjmp.h>

#include <cmocka.h>

static const char shop[] =
    "{\"v\": 1, \"dialect\": \"postgres\", \"tables\": [{\"name\": \"orders\","
    " \"primary_key\": [\"ref\"], \"columns\": [{\"name\": \"ref\"}, {\"name\": \"buyer\"},"
    "  {\"name\": \"day\"}, {\"name\": \"total\"}],"
    " \"foreign_keys\": [{\"columns\": [\"buyer\"], \"table\": \"orders\","
    "  \"references\": [\"ref\"]}]}]}";

static void describe(buffer *out, const result_origin *origin)
{
    static const char *const kinds[] = {"unknown", "key", "amount", "period"};
    for (size_t i = 0; i < origin->columns.count; i++) {
        const column_origin *column = &origin->columns.items[i];
        bool is_plain = column->kind == ORIGIN_UNKNOWN && column->stored_name;
        buffer_printf(out, "%s ", is_plain ? column->stored_name : kinds[column->kind]);
    }
    buffer_printf(out, "|%s%s%s", origin->is_grouped ? " grouped" : "",
                  origin->is_ranked ? " ranked" : "", origin->is_top ? " top" : "");
}

static void a_query_tells_what_its_columns_are(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"SELECT ref AS amount, total AS id FROM orders", "key total |"},
        {"SELECT buyer, count(*) AS year FROM orders GROUP BY 1", "key amount | grouped"},
        {"SELECT max(ref), max(total), round(sum(total) / 2) FROM orders",
         "key total amount | grouped"},
        {"SELECT extract(month FROM day)::int, rank() OVER () FROM orders", "period key |"},
        {"SELECT extract(day FROM now() - day), extract(year FROM age(day)) FROM orders",
         "unknown unknown |"},
        {"SELECT extract(year FROM now()) - extract(year FROM day) FROM orders", "amount |"},
        {"SELECT day, total FROM orders ORDER BY day DESC LIMIT 10", "day total |"},
        {"SELECT day, total FROM orders ORDER BY orders.total DESC LIMIT 10",
         "day total | ranked top"},
        {"SELECT day, sum(total) FROM orders GROUP BY 1 ORDER BY count(*)",
         "day amount | grouped ranked"},
        {"WITH best AS (SELECT day, sum(total) s FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 10)"
         " SELECT * FROM best ORDER BY day",
         "day amount | grouped top"},
        {"SELECT day, total FROM orders"
         " WHERE buyer = (SELECT buyer FROM orders ORDER BY total DESC LIMIT 1)",
         "day total |"},
        {"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + i FROM n) SELECT i FROM n",
         "unknown |"},
        {"SELECT ref FROM orders UNION SELECT total FROM orders", "|"},
        {"not a query", "|"},
    };
    json_auto_t *document = json_loads(shop, 0, NULL);
    __attribute__((cleanup(catalog_release))) source_catalog catalog = {0};
    failure why;
    assert_true(catalog_decode(document, &catalog, &why));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_QUERY sql_query *query = sql_resolve(cases[i][0], &catalog);
        AUTO_ORIGIN result_origin origin = sql_result_origin(query);
        AUTO_BUFFER buffer text = {0};
        describe(&text, &origin);
        if (!text_equal(text.data, cases[i][1]))
            fail_msg("%s gives %s", cases[i][0], text.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_query_tells_what_its_columns_are)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
