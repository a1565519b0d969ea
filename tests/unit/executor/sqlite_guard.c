/* The SQLite guard and its lists, through the driver, on a real file. */
#include "common/clock.h"
#include "common/text.h"
#include "executor/guard/text.h"
#include "executor/source/catalog.h"
#include "executor/source/driver.h"
#include <setjmp.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static const char script[] =
    "CREATE TABLE bins (id INTEGER PRIMARY KEY, label TEXT, qty INT);"
    "INSERT INTO bins VALUES (1, 'bolts', 40), (2, 'nuts', 15), (3, 'nuts', NULL);"
    "CREATE TABLE staff (id INTEGER PRIMARY KEY, name TEXT, pay TEXT, bin REFERENCES bins);"
    "INSERT INTO staff VALUES (1, 'Ada', 'marker', 1);"
    "CREATE TABLE bare (k PRIMARY KEY) WITHOUT ROWID;"
    "CREATE TABLE pragma_log (id INT);"
    "CREATE VIEW names AS SELECT name FROM staff;"
    "CREATE VIEW definitions AS SELECT sql FROM sqlite_master;"
    "CREATE VIEW numbers AS SELECT value FROM json_each('[1]');"
    "CREATE VIEW stale AS SELECT * FROM dropped;"
    "CREATE VIEW failing AS SELECT json('{') AS j;"
    "CREATE VIRTUAL TABLE notes USING fts5(body);"
    "INSERT INTO notes VALUES ('loose bolts'), ('rusty nuts');"
    "CREATE VIRTUAL TABLE mail USING fts5(subject, body);"
    "CREATE VIRTUAL TABLE legacy USING fts4(body);"
    "CREATE VIRTUAL TABLE boxes USING rtree(id, low, high);";

static char path[] = "/tmp/askq-guard-XXXXXX";
static const driver *engine;
static source_options options;
static const source_config config = {.target = path, .options = &options};
static source_call call;
static void *session;

static int make_file(void **state)
{
    (void)state;
    engine = driver_of(dialect_find("sqlite"));
    close(mkstemp(path));
    sqlite3 *handle = NULL;
    sqlite3_open(path, &handle);
    sqlite3_exec(handle, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    int status = sqlite3_exec(handle, script, NULL, NULL, NULL);
    sqlite3_close(handle);
    return status;
}

static int remove_file(void **state)
{
    (void)state;
    return unlink(path);
}

/* The state is a pattern to deny, or NULL. */
static int open_source(void **state)
{
    shape_init(&source_options_shape, &options);
    if (*state)
        text_list_add(&options.deny, *state);
    enum { LONG_MS = 600000 };
    call = (source_call){.timeout_ms = LONG_MS,
                         .deadline_ms = clock_monotonic_ms() + LONG_MS,
                         .cancel_fd = -1,
                         .row_cap = 100,
                         .byte_cap = 1 << 20,
                         .warnings = json_array()};
    failure why;
    session = engine->open(&config, &call, &why);
    return session ? 0 : -1;
}

static int close_source(void **state)
{
    (void)state;
    engine->close(session);
    json_decref(call.warnings);
    shape_release(&source_options_shape, &options);
    return 0;
}

static bool runs(const char *query, failure *why)
{
    AUTO_BYTES bytes *rows = engine->query(session, &call, query, why);
    return rows != NULL;
}

static void expect_pass(const char *query)
{
    failure why;
    if (!engine->check(session, &call, query, &why) || !runs(query, &why))
        fail_msg("%.200s: %s", query, why.message);
}

static failure expect_refusal(const char *query, const char *words)
{
    failure why;
    if (runs(query, &why))
        fail_msg("passed: %.200s", query);
    if (!failure_is(&why, KIND_INVALID_SQL) || !strcasestr(why.message, words))
        fail_msg("%.200s: %s", query, why.message);
    return why;
}

static bool catalog_has(const char *name)
{
    source_catalog catalog = {0};
    failure why;
    assert_true(engine->introspect(session, &call, &catalog, &why));
    bool found = catalog_find_table(&catalog, name) != NULL;
    catalog_release(&catalog);
    return found;
}

static void only_one_select_passes(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"UPDATE bins SET qty = (SELECT 1)", "one SELECT"},
        {"WITH a AS (SELECT 1) INSERT INTO bins (qty) SELECT * FROM a RETURNING id", "one SELECT"},
        {"REPLACE INTO bins VALUES (1, 'x', 1)", "one SELECT"},
        {"CREATE TEMP TABLE t AS SELECT 1", "one SELECT"},
        {"DROP TABLE IF EXISTS absent", "one SELECT"},
        {"ATTACH ':memory:' AS other", "attaching"},
        {"VACUUM INTO ':memory:'", "one SELECT"},
        {"VACUUM INTO (SELECT ':memory:')", "one SELECT"},
        {"PRAGMA query_only = 0", "PRAGMA"},
        {"PRAGMA data_version", "PRAGMA"},
        {"SELECT 1;\nPRAGMA query_only = 0", "second statement is not allowed"},
        {"SELECT 1; SELECT 2", "(line 1, column 11)"},
        {"BEGIN", "transaction"},
        {"REINDEX", "one SELECT"},
        {"EXPLAIN SELECT 1", "one SELECT"},
        {"SELECT load_extension('x')", "load_extension"},
        {"SELECT fts3_tokenizer('simple')", "fts3_tokenizer"},
        {"SELECT * FROM Pragma_Database_List", "internals"},
        {"SELECT count(*) FROM dbstat", "internals"},
        {"SELECT sql FROM sqlite_stmt", "sqlite_stmt"},
        {"SELECT :name", "parameter"},
        {"/* nothing */ ;", "empty"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_not_equal(expect_refusal(cases[i][0], cases[i][1]).cause, CAUSE_NONE);
}

static void honest_queries_pass(void **state)
{
    (void)state;
    expect_pass("; SELECT 1;; -- done");
    expect_pass("SELECT value, '{}' ->> 'a' FROM json_each('[1]')");
    expect_pass("SELECT highlight(notes, 0, '[', ']'), bm25(notes) FROM notes('bolts')");
    expect_pass("SELECT snippet(legacy) FROM legacy WHERE legacy MATCH 'a'");
    expect_pass("SELECT id FROM boxes WHERE low > 0");
    expect_pass("SELECT * FROM pragma_log");
    expect_pass("SELECT name FROM sqlite_master");
    assert_true(catalog_has("definitions"));
    assert_false(catalog_has("failing"));
}

static void a_query_may_be_wide_but_not_deep(void **state)
{
    (void)state;
    AUTO_BUFFER buffer wide = {0};
    AUTO_BUFFER buffer deep = {0};
    for (int i = 0; i < 30000; i++) {
        buffer_printf(&wide, "%s%d", i ? ", " : "SELECT 1 IN (", i);
        buffer_append_text(&deep, i ? "+1+1+1" : "SELECT 1");
    }
    buffer_append_char(&wide, ')');
    expect_pass(wide.data);
    assert_int_equal(expect_refusal(deep.data, "too large").cause, CAUSE_TOO_LARGE);
}

static void check_function(const char *name, int argument_count, bool is_window)
{
    static const char *const refused[] = {"load_extension", "optimize", "sqlite_log", NULL};
    AUTO_BUFFER buffer query = {0};
    buffer_printf(&query, "SELECT \"%s\"(", name);
    for (int i = 0; i < (argument_count < 0 ? 2 : argument_count); i++)
        buffer_append_text(&query, i ? ", 0.5" : "0.5");
    buffer_append_text(&query, is_window ? ") OVER ()" : ")");
    failure why;
    if (!runs(query.data, &why) && why.cause == CAUSE_NOT_ALLOWED && !text_in(name, refused) &&
        !text_starts_with(name, "fts") && !text_starts_with(name, "rtree"))
        fail_msg("%s", why.message);
}

static void every_function_that_computes_passes(void **state)
{
    (void)state;
    sqlite3 *handle = NULL;
    sqlite3_stmt *listed = NULL;
    sqlite3_open(":memory:", &handle);
    sqlite3_prepare_v2(
        handle, "SELECT name, max(narg), min(type) = 'w' FROM pragma_function_list GROUP BY name",
        -1, &listed, NULL);
    int count = 0;
    for (; sqlite3_step(listed) == SQLITE_ROW; count++)
        check_function((const char *)sqlite3_column_text(listed, 0), sqlite3_column_int(listed, 1),
                       sqlite3_column_int(listed, 2));
    assert_true(count > 100);
    sqlite3_finalize(listed);
    sqlite3_close(handle);
}

static void a_failure_has_its_cause_and_only_a_name_from_the_query(void **state)
{
    (void)state;
    static const struct {
        const char *query;
        failure_cause cause;
        const char *name;
    } cases[] = {
        {"SELECT b.Lable FROM bins b", CAUSE_UNKNOWN_COLUMN, "b.Lable"},
        {"SELECT b.[syntax error] FROM bins b", CAUSE_UNKNOWN_COLUMN, "syntax error"},
        {"SELECT * FROM binz", CAUSE_UNKNOWN_TABLE, "binz"},
        {"SELECT * FROM stale", CAUSE_UNKNOWN_TABLE, ""},
        {"SELECT year(1)", CAUSE_UNKNOWN_FUNCTION, "year"},
        {"SELECT id FROM bins, staff", CAUSE_AMBIGUOUS_NAME, "id"},
        {"SELECT 1 2", CAUSE_SYNTAX, ""},
        {"SELECT 1 'no such table: x' 'no such table: x'", CAUSE_SYNTAX, ""},
        {"SELECT 1 FROM bins WHERE count(*) > 1", CAUSE_GROUPING, ""},
        {"SELECT json_extract('{}', pay) FROM staff", CAUSE_INVALID_VALUE, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        failure why;
        assert_false(runs(cases[i].query, &why));
        if (why.cause != cases[i].cause || !text_equal(why.name, cases[i].name))
            fail_msg("%s: %s '%s'", cases[i].query, failure_cause_name(why.cause), why.name);
    }
    failure why = expect_refusal("SELECT\n  lable FROM bins", "lable (line 2, column 3)");
    assert_int_equal(why.offset, 9);
}

static void a_hidden_column_is_named_only_to_one_who_wrote_it(void **state)
{
    (void)state;
    expect_pass("SELECT e.value, t.atom FROM staff, json_each(json_array(name)) e, json_tree(1) t");
    failure why = expect_refusal("SELECT 1 FROM staff, json_each(json_array(pay))", "staff.pay");
    assert_int_equal(why.cause, CAUSE_UNKNOWN_COLUMN);
    why = expect_refusal("SELECT * FROM staff", "hidden");
    assert_null(strstr(why.message, "pay"));
    assert_string_equal(why.name, "");
}

static void any_list_hides_a_view_of_sqlite_master(void **state)
{
    (void)state;
    assert_false(catalog_has("definitions"));
    expect_refusal("SELECT * FROM definitions", "definitions");
    expect_pass("SELECT * FROM numbers");
}

static void rowid_does_not_reach_a_hidden_key(void **state)
{
    (void)state;
    expect_refusal("SELECT oid FROM bins", "rowid");
    expect_refusal("SELECT (SELECT rowid FROM names) FROM bins", "rowid");
    expect_refusal("SELECT (SELECT _rowid_ FROM bare) FROM bins", "rowid");
    expect_pass("SELECT rowid FROM staff");
}

static void full_text_search_cannot_reach_a_hidden_column(void **state)
{
    (void)state;
    expect_pass("SELECT body FROM notes WHERE notes MATCH 'bolts'");
    expect_refusal("SELECT subject FROM mail WHERE mail MATCH 'x'", "mail");
    expect_refusal("SELECT subject FROM mail WHERE subject MATCH 'body: x'", "mail");
    expect_refusal("SELECT subject FROM mail('x')", "mail");
    expect_refusal("SELECT * FROM mail_content", "mail_content");
}

#define DENYING(pattern, test)                                                                     \
    cmocka_unit_test_prestate_setup_teardown(test, open_source, close_source, pattern)

int main(void)
{
    const struct CMUnitTest tests[] = {
        DENYING(NULL, only_one_select_passes),
        DENYING(NULL, honest_queries_pass),
        DENYING(NULL, a_query_may_be_wide_but_not_deep),
        DENYING(NULL, every_function_that_computes_passes),
        DENYING(NULL, a_failure_has_its_cause_and_only_a_name_from_the_query),
        DENYING("staff.pay", a_hidden_column_is_named_only_to_one_who_wrote_it),
        DENYING("bare", any_list_hides_a_view_of_sqlite_master),
        DENYING("bins.id", rowid_does_not_reach_a_hidden_key),
        DENYING("mail.body", full_text_search_cannot_reach_a_hidden_column),
    };
    return cmocka_run_group_tests(tests, make_file, remove_file);
}
