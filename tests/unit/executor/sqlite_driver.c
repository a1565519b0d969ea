/* The SQLite driver as its file changes. It runs here with no jail, since a jailed reader can
 * report neither leaks nor coverage. */
#include "common/clock.h"
#include "common/file.h"
#include "common/json.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/source/driver.h"
#include "executor/source/file_stamp.h"
#include <setjmp.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { LONG_MS = 600000 };

static char folder[] = "/tmp/askq-driver-XXXXXX";
static char path[sizeof folder + sizeof "/db"];
static const driver *engine;
static source_options options;
static const source_config config = {.target = path, .options = &options};
static source_call call;
static void *session;

static sqlite3 *start_writer(const char *name, const char *script)
{
    sqlite3 *handle = NULL;
    sqlite3_open(name, &handle);
    sqlite3_exec(handle, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    assert_int_equal(sqlite3_exec(handle, script, NULL, NULL, NULL), SQLITE_OK);
    return handle;
}

static void write_to(const char *name, const char *script)
{
    sqlite3_close(start_writer(name, script));
}

static int enter_folder(void **state)
{
    (void)state;
    engine = driver_of(dialect_find("sqlite"));
    if (!mkdtemp(folder))
        return -1;
    snprintf(path, sizeof path, "%s/db", folder);
    return chdir(folder);
}

static int remove_folder(void **state)
{
    (void)state;
    return rmdir(folder);
}

static int open_source(void **state)
{
    (void)state;
    write_to("db", "CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)");
    shape_init(&source_options_shape, &options);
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
    static const char *const files[] = {"db", "db-wal", "db-shm", "other"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlink(files[i]);
    return 0;
}

static int64_t number_of(const char *query)
{
    failure why;
    AUTO_BYTES bytes *encoded = engine->query(session, &call, query, &why);
    if (!encoded)
        fail_msg("%s: %s", query, why.message);
    AUTO_TABLE table *rows = table_open(encoded, &why);
    return table_cell(rows, 0, 0).integer;
}

static failure expect_failure(const char *query, const char *words)
{
    failure why = {0};
    assert_null(engine->query(session, &call, query, &why));
    if (!strstr(why.message, words))
        fail_msg("%s: %s", query, why.message);
    return why;
}

static void a_target_is_an_absolute_path_with_no_link(void **state)
{
    (void)state;
    AUTO_FREE char *target = NULL;
    char *password = NULL;
    failure why;
    assert_false(engine->parse_target("db", &target, &password, &why));
    assert_non_null(strstr(why.message, "postgres://, mysql://"));
    assert_int_equal(symlink("db", "other"), 0);
    AUTO_FREE char *linked = text_format("%s/other", folder);
    assert_true(engine->parse_target(linked, &target, &password, &why));
    assert_string_equal(target, path);
}

static void another_file_in_its_place_is_read_or_explained(void **state)
{
    (void)state;
    assert_int_equal(number_of("SELECT n FROM t"), 1);
    write_to("other", "CREATE TABLE t (n); INSERT INTO t VALUES (2)");
    assert_int_equal(rename("other", "db"), 0);
    assert_int_equal(number_of("SELECT n FROM t"), 2);
    assert_true(call.schema_changed);

    assert_int_equal(rename("db", "other"), 0);
    assert_int_equal(expect_failure("SELECT 1", "cannot read").cause, CAUSE_UNREACHABLE);
    assert_int_equal(symlink("other", "db"), 0);
    expect_failure("SELECT 1", "symbolic link");
    unlink("db");
    static const char text[] = "some text that is no database";
    failure why;
    assert_true(file_replace("db", text, sizeof text, 0600, &why));
    expect_failure("SELECT 1", "not a SQLite database");
}

static void a_logs_missing_files_are_made_and_its_rows_are_read(void **state)
{
    (void)state;
    write_to("db", "PRAGMA journal_mode = WAL");
    assert_int_not_equal(access("db-wal", F_OK), 0);
    file_jail jail = file_jail_begin();
    engine->allow_files(session, &jail);
    close(jail.rules);
    assert_int_equal(access("db-wal", F_OK) | access("db-shm", F_OK), 0);

    sqlite3 *writer = start_writer("db", "INSERT INTO t VALUES (2)");
    assert_int_equal(number_of("SELECT count(*) FROM t"), 2);
    sqlite3_close(writer);
}

static void a_lock_or_the_deadline_ends_a_query_and_not_the_session(void **state)
{
    (void)state;
    failure why;
    assert_true(setting_override("lock_timeout", "0.02", &why));
    sqlite3 *writer = start_writer("db", "BEGIN EXCLUSIVE");
    assert_int_equal(expect_failure("SELECT n FROM t", "lock_timeout").cause, CAUSE_LOCKED);
    sqlite3_close(writer);

    call.deadline_ms = clock_monotonic_ms();
    why = expect_failure("WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i FROM r) "
                         "SELECT count(*) FROM r",
                         "");
    assert_string_equal(why.kind, KIND_EXECUTION_TIMEOUT);
    call.deadline_ms += LONG_MS;
    json_auto_t *checks = json_array();
    assert_true(engine->probe(session, &call, checks, &why));
    assert_int_equal(number_of("SELECT n FROM t"), 1);
}

static void a_string_in_double_quotes_passes_only_from_a_person(void **state)
{
    (void)state;
    static const char query[] = "SELECT length(\"m\") FROM t";
    assert_int_equal(number_of(query), 1);
    assert_string_equal(field_text(json_array_get(call.warnings, 0), "kind"), "quoted_string");
    call.by_model = true;
    assert_int_equal(expect_failure(query, "double quotes").cause, CAUSE_UNKNOWN_COLUMN);
}

/* A handle on a file that has only just changed serves one query, and so keeps no statement. */
static void wait_until_file_has_settled(void)
{
    while (file_stamp_is_fresh(file_stamp_of(path)))
        sqlite3_sleep(10);
}

static void a_query_that_comes_again_reads_the_file_as_it_is(void **state)
{
    (void)state;
    static const char query[] = "SELECT * FROM t";
    wait_until_file_has_settled();
    assert_int_equal(number_of(query), 1);
    assert_int_equal(number_of(query), 1);
    write_to("db", "DROP TABLE t; CREATE VIEW t AS SELECT 2, 3");
    wait_until_file_has_settled();
    assert_int_equal(number_of(query), 2);
    assert_int_equal(number_of(query), 2);
    write_to("db", "DROP VIEW t; CREATE VIEW t AS SELECT name FROM dbstat");
    expect_failure(query, "dbstat");
}

static void a_query_that_comes_again_has_only_its_own_values(void **state)
{
    (void)state;
    static const char query[] = "SELECT n + ?1 FROM t";
    wait_until_file_has_settled();
    for (int64_t i = 0; i < 3; i++) {
        bound_value value = {.type = BOUND_INTEGER, .integer = i};
        call.values = (bound_values){&value, 1};
        assert_int_equal(number_of(query), 1 + i);
        call.values = (bound_values){0};
    }
    expect_failure(query, "has a parameter");
}

static void a_query_that_comes_again_owes_nothing_to_those_between(void **state)
{
    (void)state;
    static const char query[] = "SELECT sum(value) FROM t, json_each('[2, 3]')";
    wait_until_file_has_settled();
    for (size_t turn = 1; turn <= 3; turn++) {
        assert_int_equal(number_of(query), 5);
        assert_int_equal(number_of("SELECT length(\"m\") FROM t"), 1);
        assert_int_equal(json_array_size(call.warnings), turn);
        expect_failure("SELECT abs(-9223372036854775807 - n) FROM t", "overflow");
        expect_failure("DELETE FROM t", "not allowed");
    }
    call.by_model = true;
    expect_failure("SELECT length(\"m\") FROM t", "double quotes");
}

static void a_catalog_has_whole_keys_only(void **state)
{
    (void)state;
    write_to("db", "CREATE TABLE Pairs (a, b, PRIMARY KEY (b, a));"
                   "CREATE TABLE uses (x, y, z REFERENCES gone, w REFERENCES t (absent),"
                   "                   FOREIGN KEY (x, y) REFERENCES pairs)");
    source_catalog catalog = {0};
    failure why;
    assert_true(engine->introspect(session, &call, &catalog, &why));
    const catalog_table *uses = catalog_find_table(&catalog, "uses");
    assert_int_equal(uses->foreign_keys.count, 1);
    assert_string_equal(uses->foreign_keys.items[0].table, "Pairs");
    assert_string_equal(uses->foreign_keys.items[0].references.items[0], "b");
    assert_int_equal(catalog_find_table(&catalog, "t")->row_count, 1);
    catalog_release(&catalog);
}

#define WITH_SOURCE(test) cmocka_unit_test_setup_teardown(test, open_source, close_source)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SOURCE(a_target_is_an_absolute_path_with_no_link),
        WITH_SOURCE(another_file_in_its_place_is_read_or_explained),
        WITH_SOURCE(a_logs_missing_files_are_made_and_its_rows_are_read),
        WITH_SOURCE(a_lock_or_the_deadline_ends_a_query_and_not_the_session),
        WITH_SOURCE(a_string_in_double_quotes_passes_only_from_a_person),
        WITH_SOURCE(a_query_that_comes_again_reads_the_file_as_it_is),
        WITH_SOURCE(a_query_that_comes_again_has_only_its_own_values),
        WITH_SOURCE(a_query_that_comes_again_owes_nothing_to_those_between),
        WITH_SOURCE(a_catalog_has_whole_keys_only),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
