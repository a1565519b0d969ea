#include "sql/mend/mend.h"
#include "sql/mend/advice.h"
#include "tests/unit/sql/store_catalog.h"
#include <setjmp.h>
#include <sqlite3.h>
#include <strings.h>

#include <cmocka.h>

/* A query, and what it must become; NULL where it must be left alone. */
typedef const char *const pair[2];

static bool is_hidden(const void *context, const char *name)
{
    (void)context;
    return strcasecmp(name, "totals") == 0 || strcasecmp(name, "salary") == 0 ||
           strcasecmp(name, "product") == 0 || strcasecmp(name, "county") == 0;
}

static void check(const char *dialect, const pair *cases, size_t count, const sql_hidden *hidden)
{
    AUTO_CATALOG source_catalog catalog = store_catalog(dialect);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        AUTO_MENDED sql_mended mended = {0};
        bool is_mended = sql_mend(cases[i][0], &catalog, hidden, &mended);
        if (is_mended ? !text_equal(mended.text, cases[i][1]) : cases[i][1] != NULL) {
            print_error("%s: %s\n  became %s\n", dialect, cases[i][0],
                        is_mended ? mended.text : "nothing");
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

#define CHECK(dialect, cases) check(dialect, cases, COUNT_OF(cases), NULL)
#define JOINED " FROM orders o JOIN customers c ON c.id = o.customer_id"
#define REGIONS " FROM customers c JOIN regions r ON c.region_id = r.region_id"
#define OUTER_REGIONS " FROM regions r LEFT JOIN customers c ON c.region_id = r.region_id"

static void a_column_moves_to_its_table(void **state)
{
    (void)state;
    static const pair cases[] = {
        {"SELECT o.country, c.total" JOINED, "SELECT c.country, o.total" JOINED},
        {"SELECT orders.total FROM orders o", "SELECT o.total FROM orders o"},
        {"SELECT x.total FROM orders", "SELECT orders.total FROM orders"},
        {"SELECT c.customer_id" JOINED, "SELECT c.id" JOINED},
        {"SELECT 1 FROM orders o JOIN customers c ON c.customer_id = o.customer_id",
         "SELECT 1" JOINED},
        {"SELECT 1 FROM orders o JOIN customers c ON c.id = o.buyer",
         "SELECT 1 FROM orders o JOIN customers c ON o.customer_id = c.id"},
        {"SELECT region_id" REGIONS, "SELECT c.region_id" REGIONS},
        {"SELECT region_id" OUTER_REGIONS, "SELECT r.region_id" OUTER_REGIONS},
        {"SELECT 1 FROM customers c JOIN regions r ON region_id = region_id", "SELECT 1" REGIONS},
        {"SELECT count(region_id)" OUTER_REGIONS, NULL},
        {"SELECT id" JOINED, NULL},
        {"SELECT x.name FROM customers", NULL},
        {"SELECT 1 FROM trips t JOIN regions r ON t.region = r.region_id", NULL},
        {"SELECT 1" JOINED " WHERE c.total > o.total", NULL},
        {"SELECT total FROM orders", NULL},
        {"SELECT o.name, c.name" JOINED, NULL},
        {"SELECT 1 FROM orders o JOIN customers c ON c.country = o.country", NULL},
        {"SELECT 1 FROM customers WHERE country IN (SELECT p.country FROM products p)", NULL},
        {"SELECT o.name FROM (SELECT id, status AS last_name FROM orders) o, products", NULL},
        {"SELECT o.price FROM (SELECT total AS prices FROM orders) o, products", NULL},
    };
    CHECK("sqlite", cases);
    CHECK("postgres", cases);
}

static void one_many_to_one_key_is_joined(void **state)
{
    (void)state;
    static const pair cases[] = {
        {"SELECT id, country FROM orders WHERE total > 1",
         "SELECT orders.id, customers.country FROM orders LEFT JOIN customers ON "
         "orders.customer_id = "
         "customers.id WHERE total > 1"},
        {"SELECT * FROM orders o, trips WHERE customers.name = 'a'",
         "SELECT o.*, trips.* FROM orders o LEFT JOIN customers ON o.customer_id = customers.id, "
         "trips "
         "WHERE customers.name = 'a'"},
        {"SELECT o.zone FROM orders o", "SELECT regions.zone FROM orders o LEFT JOIN customers ON "
                                        "o.customer_id = customers.id LEFT JOIN "
                                        "regions ON customers.region_id = regions.region_id"},
        {"SELECT total FROM customers", NULL},
        {"SELECT name FROM items", NULL},
        {"SELECT zone FROM trips", NULL},
    };
    CHECK("sqlite", cases);
    CHECK("postgres", cases);
}

static void a_near_miss_is_read_as_the_one_name_it_is_near(void **state)
{
    (void)state;
    static const pair cases[] = {
        {"SELECT contry, nmae FROM customers", "SELECT country, name FROM customers"},
        {"SELECT customer_name FROM customers", "SELECT name FROM customers"},
        {"SELECT orderedon FROM orders", "SELECT ordered_on FROM orders"},
        {"SELECT customer.name FROM customer", "SELECT customer.name FROM customers AS customer"},
        {"SELECT 1 FROM dbo.orders", "SELECT 1 FROM orders"},
        {"SELECT Tax Rate (%) FROM regions", "SELECT \"Tax Rate (%)\" FROM regions"},
        {"SELECT code FROM group", "SELECT code FROM \"group\""},
        {"SELECT lname FROM customers", NULL},
        {"SELECT county FROM customers", NULL},
        {"SELECT prize FROM products", NULL},
        {"SELECT employee_id FROM (SELECT 1 AS employer_id) jobs", NULL},
        {"SELECT 1 FROM orders WHERE total > totl", NULL},
        {"SELECT shipped_at FROM orders", NULL},
        {"WITH product_ AS (SELECT 1) SELECT * FROM product", NULL},
    };
    CHECK("sqlite", cases);
    CHECK("postgres", cases);
}

static void a_quoted_value_becomes_a_string_but_a_misspelt_column_never(void **state)
{
    (void)state;
    static const pair cases[] = {
        {"SELECT 1 FROM customers WHERE country IN (\"France\", \"Cote d'Or\")",
         "SELECT 1 FROM customers WHERE country IN ('France', 'Cote d''Or')"},
        {"SELECT 1 FROM customers WHERE country = \"County\"",
         "SELECT 1 FROM customers WHERE country = 'County'"},
        {"SELECT name || \" \" FROM customers WHERE name LIKE \"%a_b%\"",
         "SELECT name || ' ' FROM customers WHERE name LIKE '%a_b%'"},
        {"SELECT CASE WHEN id > \"2\" THEN \"Yes\" ELSE \"No\" END FROM orders",
         "SELECT CASE WHEN id > '2' THEN 'Yes' ELSE 'No' END FROM orders"},
        {"SELECT 1 FROM customers WHERE name = \"contry\"",
         "SELECT 1 FROM customers WHERE name = country"},
        {"SELECT 1 FROM customers WHERE name <> \"\"", "SELECT 1 FROM customers WHERE name <> ''"},
        {"SELECT \"France\" FROM customers", NULL},
        {"SELECT 1 FROM customers WHERE \"Nation\" = 'France'", NULL},
        {"SELECT 1 FROM customers WHERE \"Nation\" = \"France\"", NULL},
        {"SELECT 1 FROM customers WHERE name = \"nick_name\"", NULL},
        {"SELECT 1 FROM customers WHERE name = \"lname\"", NULL},
        {"SELECT 1 FROM orders WHERE total = \"budget\"", NULL},
        {"SELECT sum(\"2019\") FROM orders", NULL},
        {"SELECT \"2019\" - \"2018\" FROM orders", NULL},
        {"SELECT round(\"2019\") FROM orders", NULL},
        {"SELECT sum(CASE WHEN id = 1 THEN \"amount\" END) FROM orders", NULL},
        {"SELECT CASE WHEN id = 1 THEN \"amount\" END FROM orders", NULL},
    };
    CHECK("sqlite", cases);
    CHECK("postgres", cases);
}

static void a_hidden_name_becomes_nothing_else(void **state)
{
    (void)state;
    static const pair cases[] = {
        {"SELECT totals FROM orders", NULL},
        {"SELECT 1 FROM customers WHERE name = \"salary\"", NULL},
        {"SELECT 1 FROM product", NULL},
        {"SELECT 1 FROM customers WHERE country = \"County\"",
         "SELECT 1 FROM customers WHERE country = 'County'"},
        {"SELECT totl FROM orders", "SELECT total FROM orders"},
    };
    check("sqlite", cases, COUNT_OF(cases), &(sql_hidden){is_hidden, NULL});
}

static void postgres_gets_its_own_spelling(void **state)
{
    (void)state;
    static const pair cases[] = {
        {"SELECT TOP 3 `name` AS 'Who' FROM `customers` WHERE id == 1;",
         "SELECT \"name\" AS \"Who\" FROM \"customers\" WHERE id = 1 LIMIT 3;"},
        {"SELECT HeadOffice FROM regions LIMIT 5, 10",
         "SELECT \"HeadOffice\" FROM regions LIMIT 10 OFFSET 5"},
        {"SELECT 1 FROM (SELECT 1), (SELECT 2)",
         "SELECT 1 FROM (SELECT 1) AS subquery, (SELECT 2) AS subquery_2"},
        {"SELECT count(*) AS n FROM orders HAVING n > 1",
         "SELECT count(*) AS n FROM orders HAVING count(*) > 1"},
        {"SELECT YEAR(ordered_on), strftime('%Y-%m', ordered_on) FROM orders",
         "SELECT CAST(EXTRACT(YEAR FROM ordered_on) AS integer), to_char(ordered_on, 'YYYY-MM') "
         "FROM orders"},
        {"SELECT DATEDIFF(shipped_on, ordered_on) FROM orders",
         "SELECT (CAST(shipped_on AS date) - CAST(ordered_on AS date)) FROM orders"},
        {"SELECT IFNULL(IIF(id > 1, 1, NULL), 0), CURDATE() - INTERVAL 3 DAY FROM orders",
         "SELECT coalesce(CASE WHEN id > 1 THEN 1 ELSE NULL END, 0), CURRENT_DATE - INTERVAL '3 "
         "day' FROM orders"},
        {"SELECT date('now', '-7 days')", "SELECT CAST(now() + INTERVAL '-7 day' AS date)"},
        {"SELECT group_concat(DISTINCT status SEPARATOR ';'), round(avg(total), 1) FROM orders",
         "SELECT string_agg(DISTINCT CAST(status AS text), ';'), round(CAST(avg(total) AS "
         "numeric), 1) FROM orders"},
        {"SELECT EXTRACT(YEAR FROM ordered_on), date_trunc('month', ordered_on), id::text FROM "
         "orders "
         "WHERE status ILIKE 'a' AND ordered_on > now() - INTERVAL '1 day'",
         NULL},
    };
    CHECK("postgres", cases);
}

static void assert_values(sqlite3 *handle, const char *query, const char *expected)
{
    AUTO_CATALOG source_catalog catalog = store_catalog("sqlite");
    AUTO_MENDED sql_mended mended = {0};
    AUTO_BUFFER buffer values = {0};
    sqlite3_stmt *statement = NULL;
    if (sql_mend(query, &catalog, NULL, &mended))
        sqlite3_prepare_v2(handle, mended.text, -1, &statement, NULL);
    while (statement && sqlite3_step(statement) == SQLITE_ROW)
        for (int i = 0; i < sqlite3_column_count(statement); i++)
            buffer_printf(&values, "%s%s", values.size ? "|" : "",
                          sqlite3_column_text(statement, i));
    sqlite3_finalize(statement);
    if (!text_equal(buffer_text(&values), expected))
        fail_msg("%s\n  became %s\n  and gave %s", query, mended.text, buffer_text(&values));
}

#define OF_FIRST(outputs) "SELECT " outputs " FROM orders WHERE id = 1"

/* The expected values are those of the dialect that each spelling comes from. */
static void sqlite_gives_the_values_that_were_meant(void **state)
{
    (void)state;
    static const pair cases[] = {
        {OF_FIRST("YEAR(ordered_on), MONTH(ordered_on), DAY(ordered_on), QUARTER(shipped_on)"),
         "2024|1|31|1"},
        {OF_FIRST(
             "EXTRACT(YEAR FROM seen), date_part('dow', ordered_on), YEAR(ordered_on) = '2024'"),
         "2023|3|1"},
        {OF_FIRST("DATEDIFF(shipped_on, ordered_on), DATEDIFF(day, ordered_on, shipped_on)"),
         "31|31"},
        {OF_FIRST("DATEDIFF('month', ordered_on, shipped_on), TIMESTAMPDIFF(MONTH, ordered_on, "
                  "shipped_on)"),
         "2|1"},
        {OF_FIRST("TIMESTAMPDIFF(MONTH, shipped_on, ordered_on), TIMESTAMPDIFF(HOUR, ordered_on, "
                  "shipped_on)"),
         "-1|744"},
        {OF_FIRST(
             "EXTRACT(DAY FROM (shipped_on - ordered_on)), shipped_on::date - ordered_on::date"),
         "31|31.0"},
        {OF_FIRST("EXTRACT(YEAR FROM AGE(ordered_on, '2000-02-01'))"), "23"},
        {OF_FIRST("DATE_TRUNC('month', shipped_on), DATE_TRUNC('quarter', shipped_on), "
                  "DATE_TRUNC('week', shipped_on)"),
         "2024-03-01|2024-01-01|2024-02-26"},
        {OF_FIRST("ordered_on + INTERVAL '1 month', DATE_SUB(ordered_on, INTERVAL 2 WEEK), "
                  "DATEADD(year, -1, ordered_on)"),
         "2024-02-29|2024-01-17|2023-01-31"},
        {"SELECT TIMESTAMP '2024-03-31 10:00:00' - INTERVAL '1' MONTH, DATE '2024-01-01' + 1",
         "2024-02-29 10:00:00|2024-01-02"},
        {OF_FIRST("ordered_on < NOW() - INTERVAL '1 day', CURDATE() = date('now')"), "1|1"},
        {OF_FIRST("TO_CHAR(ordered_on, 'YYYY-MM'), DATE_FORMAT(ordered_on, '%d/%m %H:%i')"),
         "2024-01|31/01 00:00"},
        {OF_FIRST("id::numeric / 2, total::int, (total / 4)::numeric(10, 1), -id::text"),
         "0.5|11|2.7|-1"},
        {OF_FIRST("CONCAT(LEFT(status, 2), NULL, RIGHT(status, 1 + 1)), POSITION('n' IN status)"),
         "sent|3"},
        {OF_FIRST("SUBSTRING(status FROM 2 FOR 2), status NOT ILIKE 'SE%', DIVIDE(id, 1 + 3)"),
         "en|0|0.25"},
        {"SELECT TOP 1 id FROM orders ORDER BY id DESC", "3"},
        {"SELECT id FROM orders ORDER BY id OFFSET 1 ROWS FETCH NEXT 1 ROWS ONLY", "2"},
        {"SELECT id FROM orders ORDER BY id LIMIT 1 UNION ALL SELECT id FROM orders ORDER BY id "
         "DESC LIMIT 1",
         "1|3"},
        {"SELECT id FROM orders WHERE id > ALL (SELECT id FROM orders WHERE status = 'sent')", "3"},
        {"SELECT count(*) FROM orders WHERE id > ALL (SELECT 1 WHERE 0) AND id = ANY (SELECT 2)",
         "1"},
        {"SELECT max(count(*)) AS most FROM orders GROUP BY status", "2"},
        {"SELECT status FROM orders WHERE count(*) > 1 AND id > 0 GROUP BY status ORDER BY 1",
         "sent"},
        {"SELECT status FROM orders WHERE count(*) > 1 OR status = 'x' GROUP BY 1", "sent"},
        {"SELECT status FROM orders WHERE id >= avg(id) GROUP BY status", ""},
        {OF_FIRST("YEAR(due)"), ""},
        {OF_FIRST("YEAR(id)"), ""},
        {OF_FIRST("TO_CHAR(ordered_on, 'Month')"), ""},
    };
    sqlite3 *handle = NULL;
    sqlite3_open(":memory:", &handle);
    sqlite3_exec(
        handle,
        "CREATE TABLE orders (id INTEGER, total, status, ordered_on, shipped_on, seen, due);"
        "INSERT INTO orders VALUES (1, 10.75, 'sent', '2024-01-31', '2024-03-02', 1700000000, "
        "'3/4/2024');"
        "INSERT INTO orders (id, status) VALUES (2, 'sent'), (3, 'open')",
        NULL, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_values(handle, cases[i][0], cases[i][1]);
    sqlite3_close(handle);
}

static void mysql_keeps_its_own_spelling(void **state)
{
    (void)state;
    static const pair cases[] = {
        {"SELECT totl, 7 DIV 2, 7 MOD 2, 1--1, 'it\\'s', timestampdiff(DAY, ordered_on, now()), "
         "date_add(ordered_on, INTERVAL 1 DAY), CAST(id AS UNSIGNED INTEGER) FROM orders # all",
         "SELECT total, 7 DIV 2, 7 MOD 2, 1--1, 'it\\'s', timestampdiff(DAY, ordered_on, now()), "
         "date_add(ordered_on, INTERVAL 1 DAY), CAST(id AS UNSIGNED INTEGER) FROM orders # all"},
        {"SELECT \"name\" FROM \"Customers\" WHERE country = \"County\"",
         "SELECT `name` FROM customers WHERE country = 'County'"},
        {"SELECT \"zzz\" FROM customers", NULL},
        {"SELECT O.id, Customers.name FROM orders o, Customers",
         "SELECT o.id, customers.name FROM orders o, customers"},
        {"SELECT fname || ' ' || name FROM customers",
         "SELECT CONCAT(CONCAT(fname, ' '), name) FROM customers"},
        {"SELECT 1 FROM orders WHERE id || total", NULL},
        {"SELECT 1 FROM orders WHERE status = 'a' || status = 'b'", NULL},
        {"SELECT id FROM orders ORDER BY total DESC NULLS LAST, shipped_on NULLS LAST",
         "SELECT id FROM orders ORDER BY total DESC, (shipped_on) IS NULL, shipped_on"},
        {"SELECT ordered_on - INTERVAL '2 weeks', strftime('%Y', seen) FROM orders",
         "SELECT ordered_on - INTERVAL 14 day, date_format(from_unixtime(seen), '%Y') FROM orders"},
    };
    CHECK("mysql", cases);
}

static void json_text_becomes_what_its_use_needs(void **state)
{
    (void)state;
    static const pair cases[] = {
        {"SELECT status->>'a'->>'b'->>'c' FROM orders",
         "SELECT status->'a'->'b'->>'c' FROM orders"},
        {"SELECT (status #>> '{a,b}')->0 FROM orders", "SELECT (status #> '{a,b}')->0 FROM orders"},
        {"SELECT 1 FROM orders WHERE (status->>'a')->>'b' != true",
         "SELECT 1 FROM orders WHERE CAST((status->'a')->>'b' AS boolean) != true"},
        {"SELECT sum(status->>'a') FROM orders WHERE 9.5 < status->>'b'",
         "SELECT sum(CAST(status->>'a' AS numeric)) FROM orders "
         "WHERE 9.5 < CAST(status->>'b' AS numeric)"},
        {"SELECT status->(status->>'key') FROM orders", NULL},
        {"SELECT max(status->>'a') FROM orders WHERE status->>'b' = '5'", NULL},
        {"SELECT 1 FROM orders WHERE status->>'a' = total", NULL},
    };
    CHECK("postgres", cases);
    static const pair lenient[] = {{"SELECT sum(status->>'a'->>'b') FROM orders", NULL}};
    CHECK("sqlite", lenient);
}

static void each_change_is_told_once(void **state)
{
    (void)state;
    AUTO_CATALOG source_catalog catalog = store_catalog("sqlite");
    AUTO_MENDED sql_mended mended = {0};
    assert_true(sql_mend("SELECT YEAR(ordered_on), country FROM orders GROUP BY YEAR(ordered_on)",
                         &catalog, NULL, &mended));
    assert_int_equal(mended.changes.count, 2);
    assert_string_equal(mended.changes.items[0],
                        "joined customers on orders.customer_id = customers.id");
    assert_string_equal(mended.changes.items[1], "rewrote YEAR() for SQLite");
}

static void advice_names_the_table_and_the_join(void **state)
{
    (void)state;
    static const pair cases[] = {
        {"SELECT c.quantity FROM customers c",
         "The column quantity is in items only. To use it, select from that table or join it. This "
         "join reaches it: customers JOIN orders ON customers.id = orders.customer_id JOIN items "
         "ON "
         "orders.id = items.order_id."},
        {"SELECT cost FROM orders WHERE id IN (SELECT 1 FROM sales)",
         "There is no table sales. No table has a column cost."},
        {"SELECT name FROM customers, products",
         "The column name is in customers and products, so write its table before it."},
        {"orders | project weight", "No table has a column weight."},
    };
    AUTO_CATALOG source_catalog catalog = store_catalog("sqlite");
    failure error = {.cause = CAUSE_UNKNOWN_COLUMN, .name = "o.weight"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER buffer advice = {0};
        sql_advice_append(&advice, cases[i][0], &catalog, &error);
        assert_string_equal(buffer_text(&advice), cases[i][1]);
    }
}

static void advice_looks_past_another_dialect_s_function(void **state)
{
    (void)state;
    static const pair cases[] = {
        {"SELECT DATE_TRUNC('month', ordered_on), cost FROM orders", "No table has a column cost."},
        {"SELECT DATEDIFF(day, ordered_on, ordered_on) FROM orders", ""},
    };
    AUTO_CATALOG source_catalog catalog = store_catalog("sqlite");
    failure error = {.cause = CAUSE_UNKNOWN_FUNCTION, .name = "DATE_TRUNC"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER buffer advice = {0};
        sql_advice_append(&advice, cases[i][0], &catalog, &error);
        assert_string_equal(buffer_text(&advice), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_column_moves_to_its_table),
        cmocka_unit_test(one_many_to_one_key_is_joined),
        cmocka_unit_test(a_near_miss_is_read_as_the_one_name_it_is_near),
        cmocka_unit_test(a_quoted_value_becomes_a_string_but_a_misspelt_column_never),
        cmocka_unit_test(a_hidden_name_becomes_nothing_else),
        cmocka_unit_test(postgres_gets_its_own_spelling),
        cmocka_unit_test(sqlite_gives_the_values_that_were_meant),
        cmocka_unit_test(mysql_keeps_its_own_spelling),
        cmocka_unit_test(json_text_becomes_what_its_use_needs),
        cmocka_unit_test(each_change_is_told_once),
        cmocka_unit_test(advice_names_the_table_and_the_join),
        cmocka_unit_test(advice_looks_past_another_dialect_s_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
