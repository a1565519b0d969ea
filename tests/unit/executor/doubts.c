/* The rules of sql/doubt, with a real SQLite file to profile and to look at. */
#include "common/clock.h"
#include "common/text.h"
#include "executor/advice/looks.h"
#include "sql/doubt/doubt.h"
#include "sql/doubt/filters.h"
#include "sql/doubt/respell.h"
#include <setjmp.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { LONG_MS = 600000 };

static const char schema[] =
    "PRAGMA synchronous = OFF;"
    "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, city TEXT, age INTEGER, gone TEXT);"
    "INSERT INTO people VALUES (1, 'Zoë', 'Paris ', 31, NULL), (2, 'Émile', 'Gießen', NULL, NULL),"
    " (3, 'ann', 'Oslo', 40, '2024-01-01'), (4, 'ANN', 'L''Aquila', 25, NULL);"
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, person_id INTEGER REFERENCES people,"
    " total INTEGER, rate REAL, day TEXT, us_day TEXT, stamp INTEGER);"
    "INSERT INTO orders VALUES (1, 1, 10, 0.5, '2024-01-15', '1/15/2024', 1705276800),"
    " (2, 1, 20, 1.5, '2024-10-20', '10/20/2024', 1729382400),"
    " (3, 3, 40, 2.5, '2023-02-21', '2/21/2023', 1676937600);"
    "CREATE TABLE lines (order_id INTEGER REFERENCES orders, item TEXT, amount INTEGER);"
    "INSERT INTO lines VALUES (1, 'tea', 1), (1, 'cup', 1), (2, 'tea', 3);"
    "CREATE VIEW sold AS SELECT o.total AS paid, l.* FROM orders o JOIN lines l ON order_id = id;"
    "CREATE TABLE fees (fee DECIMAL, big bigint, word TEXT, due TEXT);"
    "INSERT INTO fees VALUES (5, 1, 'दिल', '2024-9-1'), (2.5, 2, 'Ёлка', '2024-10-1');";

static char path[] = "/tmp/askq-doubts-XXXXXX";
static const driver *engine;
static source_options options;
static const source_config config = {.target = path, .options = &options};
static source_call call;
static void *session;
static source_catalog catalog;

/* What the rules rely on is stated here, since three rows are few to tell it from. */
static void state_facts(void)
{
    catalog_table *orders = catalog_find_table(&catalog, "orders");
    catalog_column *us_day = catalog_find_column(orders, "us_day");
    free(us_day->layout);
    us_day->layout = text_copy("M/D/YYYY");
    us_day->form = STORED_OTHER_DATE;
    catalog_find_column(orders, "day")->form = STORED_ISO_DATE;
    catalog_find_column(orders, "stamp")->form = STORED_EPOCH_SECONDS;
    catalog_find_column(catalog_find_table(&catalog, "people"), "city")->is_complete = true;
}

static int open_source(void **state)
{
    (void)state;
    close(mkstemp(path));
    sqlite3 *writer = NULL;
    sqlite3_open(path, &writer);
    int status = sqlite3_exec(writer, schema, NULL, NULL, NULL);
    sqlite3_close(writer);

    engine = driver_of(dialect_find("sqlite"));
    shape_init(&source_options_shape, &options);
    call = (source_call){.timeout_ms = LONG_MS,
                         .deadline_ms = clock_monotonic_ms() + LONG_MS,
                         .cancel_fd = -1,
                         .row_cap = 100,
                         .byte_cap = 1 << 20,
                         .warnings = json_array()};
    catalog.dialect = text_copy("sqlite");
    failure why;
    session = engine->open(&config, &call, &why);
    if (status != SQLITE_OK || !session || !engine->introspect(session, &call, &catalog, &why))
        return -1;
    state_facts();
    return 0;
}

static int close_source(void **state)
{
    (void)state;
    engine->close(session);
    catalog_release(&catalog);
    json_decref(call.warnings);
    return unlink(path);
}

#define AUTO_LOOKS __attribute__((cleanup(looks_release)))

/* `cause` is "" for no doubt. Gives the number of looks. */
static size_t judge(const char *sql, bool by_model, const char *cause)
{
    failure why;
    AUTO_BYTES bytes *encoded = engine->query(session, &call, sql, &why);
    if (!encoded)
        fail_msg("%s: %s", sql, why.message);
    AUTO_TABLE table *rows = table_open(encoded, &why);
    AUTO_QUERY sql_query *query = sql_resolve(sql, &catalog);
    assert_non_null(query);
    AUTO_LOOKS data_looks looks = {.engine = engine, .session = session, .call = &call};
    AUTO_DOUBTS doubt_list found = {0};
    sql_find_doubts(&(sql_answer){query, rows, by_model, {by_model ? looks_run : NULL, &looks}},
                    &found);
    AUTO_BUFFER buffer causes = {0};
    for (size_t i = 0; i < found.count; i++)
        buffer_printf(&causes, "%s%s", i ? " " : "", doubt_cause_names[found.items[i].cause]);
    if (!text_equal(buffer_text(&causes), cause))
        fail_msg("%s: \"%s\", not \"%s\"", sql, buffer_text(&causes), cause);
    for (size_t i = 0; i < looks.asked.count; i++)
        if (!looks.answers[i])
            fail_msg("a look failed: %s", looks.asked.items[i]);
    return looks.asked.count;
}

#define DOUBTED(cause, sql) judge(sql, true, cause)
#define SOUND(sql) judge(sql, true, "")
#define SOUND_AT_SIGHT(sql) assert_int_equal(SOUND(sql), 0)
#define WITH_LINES " FROM orders o JOIN lines l ON l.order_id = o.id"

static void a_join_inflates_a_total(void **state)
{
    (void)state;
    DOUBTED("fan_out", "SELECT sum(o.total)" WITH_LINES);
    DOUBTED("fan_out", "SELECT person_id AS who, avg(rate * 2)" WITH_LINES " GROUP BY who");
    DOUBTED("fan_out", "SELECT sum(total) FROM orders, lines WHERE order_id = id -- all");
    DOUBTED("fan_out", "SELECT sum(a.amount) FROM lines a JOIN lines b USING (order_id)");
    DOUBTED("fan_out", "WITH s AS (SELECT person_id, sum(total) AS t FROM orders GROUP BY 1) "
                       "SELECT sum(t) FROM s JOIN orders o ON o.person_id = s.person_id");
    SOUND("SELECT sum(o.total)" WITH_LINES " WHERE l.item = 'tea'");
    SOUND("SELECT l.item, sum(o.total)" WITH_LINES " GROUP BY 1");
    SOUND("SELECT sum(CASE WHEN item = 'tea' THEN total ELSE 0 END)" WITH_LINES);
    SOUND_AT_SIGHT("SELECT sum(l.amount), sum(l.amount * o.rate), max(o.total)" WITH_LINES);
    SOUND_AT_SIGHT("SELECT sum(o.total > 5), sum(CASE WHEN total > 5 THEN 1 END)" WITH_LINES);
    SOUND_AT_SIGHT(
        "SELECT sum(total) FROM orders o JOIN (SELECT order_id, count(*) AS n FROM lines "
        "GROUP BY order_id) l ON l.order_id = o.id");
    judge("SELECT sum(o.total)" WITH_LINES, false, "fan_out");
}

#define PASSED_ON "WITH j AS (SELECT o.total AS paid, l.*" WITH_LINES ") "

static void a_join_further_in_inflates_a_total(void **state)
{
    (void)state;
    static const char *const inflated[] = {
        PASSED_ON "SELECT sum(paid) FROM j",
        PASSED_ON "SELECT avg(paid) FROM (SELECT * FROM j) k GROUP BY order_id",
        "SELECT sum(paid) FROM sold WHERE amount > 0",
        "SELECT sum(total) OVER () FROM orders JOIN lines ON order_id = id",
        "WITH l AS (SELECT order_id AS o FROM lines) SELECT sum(total) FROM orders, l WHERE o = id",
    };
    for (size_t i = 0; i < COUNT_OF(inflated); i++) {
        judge(inflated[i], true, "fan_out");
        judge(inflated[i], false, "fan_out");
    }
    SOUND(PASSED_ON "SELECT item, sum(paid) FROM j GROUP BY 1");
    SOUND("SELECT sum(paid) FROM sold WHERE item = 'tea'");
    SOUND("SELECT sum(total) FILTER (WHERE item = 'tea')" WITH_LINES);
    SOUND("SELECT sum(total) OVER (PARTITION BY item)" WITH_LINES);
    SOUND_AT_SIGHT("SELECT sum(amount), sum(paid * amount) FROM sold");
    SOUND_AT_SIGHT("SELECT sum(total) FROM (SELECT DISTINCT id, total" WITH_LINES ")");
    SOUND_AT_SIGHT(
        "SELECT sum(total) FROM (SELECT total, row_number() OVER (PARTITION BY id) AS n" WITH_LINES
        ") WHERE n < 2");
    SOUND_AT_SIGHT("WITH o AS (SELECT id AS n, person_id FROM orders) "
                   "SELECT sum(amount) FROM lines JOIN o ON n = order_id WHERE person_id = 1");
}

static void a_join_has_no_key(void **state)
{
    (void)state;
    DOUBTED("join_without_key", "SELECT name FROM people p JOIN orders o ON o.id = p.id");
    DOUBTED("join_without_key", "SELECT name FROM people p, lines l WHERE l.order_id = p.id");
    DOUBTED("join_without_key", "SELECT name FROM people JOIN orders USING (id)");
    DOUBTED("join_without_key", "SELECT name FROM people WHERE id IN (SELECT id FROM orders)");
    SOUND("SELECT name FROM people WHERE id NOT IN (SELECT person_id FROM orders)");
    SOUND("SELECT name FROM people p JOIN orders o ON o.person_id = p.id AND o.id = p.id");
    SOUND("SELECT name FROM people p JOIN orders o ON o.total = p.age");
    SOUND("SELECT a.id FROM orders a JOIN orders b ON a.id = b.person_id");
}

static void a_division_drops_its_fraction(void **state)
{
    (void)state;
    DOUBTED("integer_division", "SELECT sum(total) / count(*) FROM orders");
    DOUBTED("integer_division", "SELECT sum(total > 10) * 100 / count(*) FROM orders");
    DOUBTED("integer_division", "SELECT CAST(total / 7 AS REAL) FROM orders");
    DOUBTED("integer_division", "SELECT id FROM orders WHERE total / 30 > 0.5 AND id < 3");
    DOUBTED("integer_division",
            "SELECT (SELECT count(*) FROM orders) / (SELECT count(*) FROM people)");
    DOUBTED("integer_division", "WITH n AS (SELECT count(*) AS a FROM orders) SELECT a / 2 FROM n");
    DOUBTED("integer_division", "SELECT fee / 2 FROM fees");
    DOUBTED("integer_division", "SELECT sum(big) / count(*) FROM fees");
    SOUND("SELECT fee / 2 FROM fees WHERE big = 2");
    judge("SELECT fee / 2 FROM fees WHERE big = 2", false, "");
    SOUND("SELECT total / 10 FROM orders");
    SOUND_AT_SIGHT("SELECT 1.0 * total / 7, total / rate, CAST(total AS REAL) / 7 FROM orders");
    SOUND_AT_SIGHT("SELECT age / 10 * 10, CAST(age / 7 AS INTEGER) FROM people");
    SOUND_AT_SIGHT("SELECT age / 10, count(*) FROM people GROUP BY 1");
}

static void dates_are_misread(void **state)
{
    (void)state;
    DOUBTED("date_format", "SELECT strftime('%Y', us_day) FROM orders");
    DOUBTED("date_format", "SELECT date(stamp) FROM orders");
    DOUBTED("date_format", "SELECT count(*) FROM orders WHERE us_day >= '2024-01-01'");
    DOUBTED("date_format", "SELECT max(us_day) FROM orders");
    DOUBTED("date_format", "SELECT max(due) FROM fees");
    SOUND("SELECT fee FROM fees WHERE due LIKE '2024%'");
    DOUBTED("date_format", "SELECT * FROM orders ORDER BY us_day");
    DOUBTED("date_format", "SELECT count(*) FROM orders WHERE us_day > '6/1/2024'");
    DOUBTED("date_format", "SELECT count(*) FROM orders WHERE us_day LIKE '2024%'");
    DOUBTED("date_format", "SELECT count(*) FROM orders WHERE strftime('%Y', day) = 2024");
    DOUBTED("date_format", "SELECT substr(day, 1, 4) AS y FROM orders WHERE y IN (2023, 2024)");
    DOUBTED("date_format", "SELECT CAST(day AS DATE) FROM orders");
    DOUBTED("date_format", "SELECT max(day) - min(day) FROM orders");
    DOUBTED("date_format", "SELECT count(*) FROM orders WHERE day > CURRENT_DATE - 30");
    SOUND("SELECT id FROM orders WHERE us_day LIKE '%2024' OR us_day = '1/15/2024'");
    SOUND("SELECT date('now') - day FROM orders WHERE strftime('%Y', day) + 0 = 2024");
    SOUND("SELECT date(stamp, 'unixepoch'), strftime('%Y', day), date('now') FROM orders");
}

static void nulls_pass_for_an_answer(void **state)
{
    (void)state;
    DOUBTED("null_order", "SELECT name FROM people ORDER BY age LIMIT 1");
    DOUBTED("null_order", "SELECT city, avg(age) FROM people GROUP BY 1 ORDER BY 2 LIMIT 2");
    DOUBTED("null_order", "SELECT city FROM people GROUP BY 1 ORDER BY avg(age) LIMIT 1");
    judge("SELECT name FROM people ORDER BY age LIMIT 1", false, "null_order");
    SOUND("SELECT name FROM people WHERE age > 0 ORDER BY age LIMIT 1");
    SOUND_AT_SIGHT("SELECT name FROM people ORDER BY age DESC LIMIT 1");
    SOUND_AT_SIGHT("SELECT name FROM people ORDER BY age NULLS FIRST LIMIT 1");
    SOUND_AT_SIGHT("SELECT name FROM people ORDER BY age");

    DOUBTED("nothing_aggregated", "SELECT round(avg(total), 1) FROM orders WHERE total > 99");
    DOUBTED("nothing_aggregated", "SELECT coalesce(sum(total), 0) FROM orders WHERE total > 99");
    judge("SELECT sum(total) FROM orders WHERE total > 99", false, "nothing_aggregated");
    DOUBTED("nothing_aggregated", "SELECT sum(total) FILTER (WHERE total > 99) FROM orders");
    SOUND("SELECT count(*) FROM orders WHERE total > 99");
    SOUND("SELECT sum(total - total) FROM orders");
}

static void a_search_misses_what_is_stored(void **state)
{
    (void)state;
    DOUBTED("case_folding", "SELECT id FROM people WHERE name LIKE 'ém%'");
    DOUBTED("case_folding", "SELECT id FROM people WHERE lower(name) = 'émile'");
    DOUBTED("case_folding", "SELECT id FROM people WHERE name = 'émile' COLLATE NOCASE");
    SOUND("SELECT id FROM people WHERE name LIKE '%oë'");
    SOUND("WITH p AS (SELECT * FROM people) SELECT id FROM p WHERE name LIKE '%oë'");
    SOUND("SELECT id FROM people WHERE name LIKE 'ém%' OR name LIKE 'Ém%'");

    DOUBTED("no_such_value", "SELECT count(*) FROM people WHERE city = 'Rome'");
    DOUBTED("no_such_value", "SELECT id FROM people WHERE city IN ('Oslo', 'Pariss')");
    DOUBTED("no_such_value", "SELECT id FROM people p WHERE lower(p.city) = 'Oslo'");
    DOUBTED("no_such_value", "SELECT id FROM people WHERE city LIKE '%rom%'");
    DOUBTED("no_such_value", "SELECT count(CASE city WHEN 'Rome' THEN 1 END) FROM people");
    SOUND("SELECT CASE city WHEN 'Rome' THEN 1 WHEN 'Oslo' THEN 2 END FROM people");
    judge("SELECT count(*) FROM people WHERE city = 'Rome'", false, "no_such_value");
    SOUND("SELECT id FROM people WHERE city = 'OSLO' COLLATE NOCASE OR city LIKE 'R%'");
    SOUND_AT_SIGHT("SELECT id FROM people WHERE city = 'Oslo' AND gone = '2020-02-02'");
}

static void only_a_model_is_doubted_for_reading_no_table(void **state)
{
    (void)state;
    DOUBTED("no_table_read", "WITH t AS (SELECT 42 AS n) SELECT n FROM t");
    judge("SELECT 42", false, "");
}

/* `expected` is NULL for a condition that stays. */
static void assert_respelt(const char *condition, const char *expected)
{
    static const char start[] = "SELECT id FROM people WHERE ";
    AUTO_FREE char *sql = text_format("%s%s", start, condition);
    AUTO_QUERY sql_query *query = sql_resolve(sql, &catalog);
    AUTO_LOOKS data_looks looks = {.engine = engine, .session = session, .call = &call};
    AUTO_TEXTS text_list changes = {0};
    AUTO_FREE char *respelt =
        sql_respell_literals(query, &(sql_looker){looks_run, &looks}, &changes);
    assert_string_equal(respelt ? respelt + strlen(start) : "as it was",
                        expected ? expected : "as it was");
    assert_int_equal(changes.count > 0, expected != NULL);
}

static void a_literal_takes_its_one_stored_spelling(void **state)
{
    (void)state;
    catalog_table *people = catalog_find_table(&catalog, "people");
    /* First from the catalog, and then from the rows. */
    for (int is_complete = 1; is_complete >= 0; is_complete--) {
        catalog_find_column(people, "name")->is_complete = is_complete;
        catalog_find_column(people, "city")->is_complete = is_complete;
        assert_respelt("name IN ('zoe', 'EMILE')", "name IN ('Zoë', 'Émile')");
        assert_respelt("'Paris' <> city", "'Paris ' <> city");
        assert_respelt("city = 'giessen'", "city = 'Gießen'");
        assert_respelt("city = ' l''aquila'", "city = 'L''Aquila'");
        assert_respelt("CASE city WHEN 'oslo' THEN 1 END", "CASE city WHEN 'Oslo' THEN 1 END");
        assert_respelt("id IN (SELECT big FROM fees WHERE word IN ('दाल', 'елка'))",
                       "id IN (SELECT big FROM fees WHERE word IN ('दाल', 'Ёлка'))");
        assert_respelt("name = 'Ann'", NULL);
        assert_respelt("name = 'ann' OR city = 'Osl' OR city LIKE 'oslo'", NULL);
    }
}

static void assert_filtered(const char *sql, size_t applied_count, size_t doubt_count)
{
    note_filter filters[] = {
        {"people", "gone IS NULL"}, {"orders", "no_longer_there = 1"}, {"lines", "amount > 0"}};
    AUTO_QUERY sql_query *query = sql_resolve(sql, &catalog);
    AUTO_TEXTS text_list applied = {0};
    AUTO_DOUBTS doubt_list found = {0};
    sql_check_filters(query, &(source_notes){.filters = {filters, COUNT_OF(filters)}}, &applied,
                      &found);
    if (applied.count != applied_count || found.count != doubt_count)
        fail_msg("%s: %zu applied and %zu doubts", sql, applied.count, found.count);
}

static void each_use_of_a_table_keeps_to_its_filter(void **state)
{
    (void)state;
    assert_filtered("SELECT *, gone FROM people", 0, 1);
    assert_filtered(
        "SELECT 1 FROM orders LEFT JOIN people p ON p.id = person_id AND p.gone IS NULL", 1, 0);
    assert_filtered(
        "SELECT 1 FROM people p LEFT JOIN orders ON p.id = person_id AND p.gone IS NULL", 0, 1);
    assert_filtered("SELECT 1 FROM (SELECT * FROM people) t WHERE gone IS NULL", 1, 0);
    assert_filtered("SELECT 1 FROM people a, people b WHERE a.gone IS NULL", 1, 1);
    assert_filtered("SELECT 1 FROM people WHERE gone IS NOT NULL", 0, 0);
    assert_filtered("SELECT sum(amount * 2) FROM lines", 0, 1);
    assert_filtered("SELECT sum(amount) FROM lines WHERE amount > 0", 1, 0);
    assert_filtered("SELECT sum(amount < 0) FROM lines", 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_join_inflates_a_total),
        cmocka_unit_test(a_join_further_in_inflates_a_total),
        cmocka_unit_test(a_join_has_no_key),
        cmocka_unit_test(a_division_drops_its_fraction),
        cmocka_unit_test(dates_are_misread),
        cmocka_unit_test(nulls_pass_for_an_answer),
        cmocka_unit_test(a_search_misses_what_is_stored),
        cmocka_unit_test(only_a_model_is_doubted_for_reading_no_table),
        cmocka_unit_test(a_literal_takes_its_one_stored_spelling),
        cmocka_unit_test(each_use_of_a_table_keeps_to_its_filter),
    };
    return cmocka_run_group_tests(tests, open_source, close_source);
}
