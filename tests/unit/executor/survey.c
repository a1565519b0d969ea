/* What a catalog learns from a database's rows and definitions, through the SQLite driver. */
#include "common/clock.h"
#include "common/json.h"
#include "common/text.h"
#include "executor/source/driver.h"
#include <setjmp.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define ROWS(count)                                                                                \
    "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " #count ") "

enum { LONG_MS = 600000 };

static source_catalog catalog;
static char *everything; /* the catalog as JSON */

static int forget(void **state)
{
    (void)state;
    catalog_release(&catalog);
    free(everything);
    everything = NULL;
    return 0;
}

static void survey(const char *script, const char *options_json)
{
    forget(NULL);
    char path[] = "/tmp/askq-survey-XXXXXX";
    close(mkstemp(path));
    sqlite3 *writer = NULL;
    sqlite3_open(path, &writer);
    sqlite3_exec(writer, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    assert_int_equal(sqlite3_exec(writer, script, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(writer);

    failure why;
    source_options options;
    json_auto_t *given = json_loads(options_json, 0, NULL);
    json_auto_t *warnings = json_array();
    assert_true(source_options_change(NULL, given, &options, warnings, &why));
    source_call call = {.timeout_ms = LONG_MS,
                        .deadline_ms = clock_monotonic_ms() + LONG_MS,
                        .cancel_fd = -1,
                        .warnings = warnings};
    const driver *engine = driver_of(dialect_find("sqlite"));
    const source_config config = {.target = path, .options = &options};
    void *session = engine->open(&config, &call, &why);
    assert_true(engine->introspect(session, &call, &catalog, &why));
    engine->close(session);
    shape_release(&source_options_shape, &options);
    unlink(path);
    json_auto_t *document = shape_to_json(&source_catalog_shape, &catalog);
    everything = json_dumps(document, JSON_COMPACT);
}

static const catalog_column *column_of(const char *table_name, const char *name)
{
    return catalog_find_column(catalog_find_table(&catalog, table_name), name);
}

static void expect_list(const text_list *list, const char *expected)
{
    AUTO_BUFFER buffer joined = {0};
    for (size_t i = 0; i < list->count; i++)
        buffer_printf(&joined, "%s%s", i > 0 ? "|" : "", list->items[i]);
    assert_string_equal(buffer_text(&joined), expected);
}

static void dates_and_amounts_are_known_by_their_form(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"created_at", "(1710374400), (1720000000), (0)", "epoch seconds 2024-03-14 2024-07-03"},
        {"ts", "(1710374400000), (1720000000000)", "epoch milliseconds 2024-03-14 2024-07-03"},
        {"SHIPDT", "(1710374400)", "epoch seconds 2024-03-14 2024-03-14"},
        {"EventTime", "(1710374400000000)", "epoch microseconds 2024-03-14 2024-03-14"},
        {"sold_on", "(2460383.5)", "Julian day numbers 2024-03-14 2024-03-14"},
        {"date_key", "(20240314), (20231201)", "dates written YYYYMMDD 2023-12-01 2024-03-14"},
        {"x", "('3/14/2024'), ('12/1/2023'), ('')", "dates written M/D/YYYY 2023-12-01 2024-03-14"},
        {"x", "('14/03/2024'), ('01/12/2023')", "dates written DD/MM/YYYY 2023-12-01 2024-03-14"},
        {"x", "('3/4/2024'), ('5/6/2024')", "dates written M/D/YYYY or D/M/YYYY"},
        {"x", "('2024-03-04'), ('5/26/2024')", "dates written YYYY-MM-DD and M/D/YYYY"},
        {"x", "('3/14/24 1:05 PM')", "dates written M/D/YY HH:MM AM 2024-03-14 2024-03-14"},
        {"x", "('14.03.2024')", "dates written DD.MM.YYYY 2024-03-14 2024-03-14"},
        {"x", "('Mar 14, 2024')", "dates written Mon DD, YYYY 2024-03-14 2024-03-14"},
        {"x", "('14-MAR-24')", "dates written DD-Mon-YY 2024-03-14 2024-03-14"},
        {"x", "('2024-03-14T10:00:00Z')",
         "dates written YYYY-MM-DDTHH:MM:SSZ 2024-03-14 2024-03-14"},
        {"x", "('$9,870.50'), ('$4.00'), ('N/A')", "amounts as text, written $1,234.56"},
        {"x", "('9.870,50 €'), ('(4,00 €)')", "amounts as text, written 1.234,56 €"},
        {"x", "('45%'), ('7%')", "amounts as text, written 12%"},
        {"x", "('9.5'), ('100'), ('-3')", "numbers as text"},
        {"phone", "(1710374400), (1720000000)", ""},
        {"version", "('1.2.10'), ('3.4.11')", ""},
        {"x", "('01234'), ('0456')", ""},
        {"x", "('2023'), ('2024')", ""},
        {"x", "('10.0.0.1'), ('10.0.0.2')", ""},
        {"x", "(9.5), (100)", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *script =
            text_format("CREATE TABLE t (%s); INSERT INTO t VALUES %s", cases[i][0], cases[i][1]);
        survey(script, "{}");
        const catalog_column *column = column_of("t", cases[i][0]);
        AUTO_FREE char *form = catalog_describe_form(column);
        AUTO_BUFFER buffer said = {0};
        buffer_append_text(&said, form ? form : "");
        if (column->earliest)
            buffer_printf(&said, " %s %s", column->earliest, column->latest);
        assert_string_equal(buffer_text(&said), cases[i][2]);
    }
}

static void json_has_paths_but_not_keys_that_are_data(void **state)
{
    (void)state;
    survey("CREATE TABLE t (doc); " ROWS(
               200) "INSERT INTO t SELECT json_object("
                    " 'plan', json_object('tier', iif(i % 4, 'free', 'pro')), 'notes', "
                    "printf('%.300c', 'x'),"
                    " 'items', iif(i % 10, json_array(), json_array(json_object('qty', i))),"
                    " 'seen', json_object('user' || i, 1)) FROM n",
           "{}");
    const catalog_column *doc = column_of("t", "doc");
    assert_int_equal(doc->paths.count, 3);
    expect_list(&doc->paths.items[0].keys, "plan|tier");
    expect_list(&doc->paths.items[0].values, "free|pro");
    AUTO_FREE char *text = catalog_path_text(&doc->paths.items[2]);
    assert_string_equal(text, "items[].qty");
    assert_int_equal(doc->paths.items[2].percent, 10);
}

static void checks_and_unique_keys_are_read_unless_they_name_what_is_hidden(void **state)
{
    (void)state;
    survey("CREATE TABLE t (state TEXT CHECK (state IN ('new', 'it''s done')), -- CHECK (a = 1)\n"
           " [star count] INT CHECK ([star count] BETWEEN 1 AND 5), a UNIQUE, b, c,"
           " d CHECK (d NOT IN ('x')), pay CHECK (pay IN (777)), CHECK (c < pay), UNIQUE (b, c),"
           " UNIQUE (b, pay)); CREATE UNIQUE INDEX some ON t (b) WHERE b > 0",
           "{\"deny\": [\"t.pay\"]}");
    expect_list(&column_of("t", "state")->labels, "new|it's done");
    assert_string_equal(column_of("t", "star count")->check, "[star count] BETWEEN 1 AND 5");
    assert_int_equal(column_of("t", "d")->labels.count + column_of("t", "a")->labels.count, 0);
    assert_true(column_of("t", "a")->is_unique);
    assert_false(column_of("t", "b")->is_unique);
    assert_int_equal(catalog.tables.items[0].unique_keys.count, 1);
    assert_null(strstr(everything, "pay"));
}

static void a_definition_shows_nothing_hidden(void **state)
{
    (void)state;
    static const char script[] =
        "CREATE TABLE staff (id, team, salary); CREATE TABLE vault (id);"
        "CREATE VIEW v_red (id) AS SELECT id -- not salary\n FROM staff WHERE team = 'red';"
        "CREATE VIEW v_rich AS SELECT id FROM staff WHERE salary > 9;"
        "CREATE VIEW v_kept AS SELECT id FROM vault;"
        "CREATE VIEW v_pairs AS SELECT a.id FROM staff a JOIN staff b USING (salary)";
    survey(script, "{\"allow\": [\"v_*\", \"staff.id\", \"staff.team\"]}");
    assert_string_equal(catalog_find_table(&catalog, "v_red")->definition,
                        "SELECT id FROM staff WHERE team = 'red'");
    assert_null(strstr(everything, "salary"));
    assert_null(strstr(everything, "vault"));
    survey(script, "{\"privacy\": \"schema\"}");
    assert_null(strstr(everything, "'red'"));
    assert_non_null(catalog_find_table(&catalog, "v_rich")->definition);
}

static void secrets_are_known_by_name_and_by_form(void **state)
{
    (void)state;
    survey("CREATE TABLE users (id, PasswordHash, pin INT, password_changed_at, token_count INT,"
           " secretary, blob1, memo, prefs, link);"
           "INSERT INTO users VALUES (1, 'LEAK1', 424299, '2024-01-05', 17, 'Ana',"
           " '$2b$12$LEAKabcdefghijklmnopqrstuv', 'use password=LEAK2',"
           " '{\"theme\": \"dark\", \"smtp\": {\"apiKey\": \"LEAK3\"}, \"x\": \"sk_live_LEAK\","
           "   \"env\": [{\"name\": \"DB_PASSWORD\", \"value\": \"LEAK4\"}]}',"
           " 'postgres://me:LEAK5@db/x'),"
           " (2, 'LEAK6', 424299, NULL, 3, 'Bo', NULL, 'call back', '{}', NULL),"
           " (3, NULL, NULL, NULL, 3, 'Cy', NULL, 'LEAKq8Zr3Xk9Tb2Vm7Yw4Np6Hs1', '{}', NULL);"
           "CREATE TABLE settings (name, value);"
           "INSERT INTO settings VALUES ('site', 'Shop'), ('smtp_password', 'LEAK7');"
           "CREATE TABLE api_keys (owner, key); INSERT INTO api_keys VALUES ('ops', 'LEAK8');"
           "CREATE VIEW renamed AS SELECT secretary, PasswordHash AS h FROM users;"
           "CREATE VIEW again AS SELECT lower(h) AS g FROM renamed",
           "{}");
    assert_null(strcasestr(everything, "LEAK"));
    assert_null(strstr(everything, "424299"));
    assert_true(column_of("users", "blob1")->is_secret);
    expect_list(&column_of("users", "memo")->samples, "call back");
    assert_false(column_of("users", "memo")->is_complete);
    expect_list(&column_of("users", "prefs")->paths.items[0].values, "dark");
    expect_list(&column_of("users", "token_count")->samples, "3|17");
    expect_list(&column_of("renamed", "secretary")->samples, "Ana|Bo|Cy");
    assert_string_equal(column_of("users", "password_changed_at")->latest, "2024-01-05");
}

static void expect_joins(const char *table_name, const char *expected)
{
    const catalog_table *entry = catalog_find_table(&catalog, table_name);
    AUTO_TEXTS text_list joins = {0};
    for (size_t i = 0; i < entry->foreign_keys.count; i++) {
        const catalog_key *key = &entry->foreign_keys.items[i];
        assert_true(key->is_inferred);
        *LIST_ADD(&joins) =
            text_format("%s>%s.%s", key->columns.items[0], key->table, key->references.items[0]);
    }
    expect_list(&joins, expected);
}

static const char clinic[] =
    "CREATE TABLE dimpatient (id INTEGER PRIMARY KEY, chart TEXT, full_name TEXT, parent_id);"
    "CREATE TABLE visit_statuses (code, label); CREATE TABLE wards (id, floor);"
    "CREATE TABLE visits (id, PatientID, record, status, ward_id, wards, seen_at, kind);"
    "INSERT INTO visit_statuses VALUES ('S', 'Seen'), ('N', 'No show'), ('X', NULL);"
    "INSERT INTO wards VALUES (1, 1), (2, 1), (3, 2);" ROWS(
        900) "INSERT INTO dimpatient SELECT i, 'ch-' || (i * 7),"
             " 'Pat ' || char(65 + i % 26, 97 + i / 26 % 26, 97 + i / 676), nullif(i / 9, 0) FROM "
             "n;" ROWS(1500) "INSERT INTO visits SELECT i, 1 + i * 13 % 900, 'ch-' || (7 + i * 11 "
                             "% 900 * 7),"
                             " iif(i % 3, 'S', 'N'), 50 + i % 3, 1 + i % 3, 1700000000 + i * 86400,"
                             " iif(i = 1500, 'rare', 'usual') FROM n";

static void joins_need_the_rows_to_agree(void **state)
{
    (void)state;
    for (int is_sampled = 0; is_sampled < 2; is_sampled++) {
        survey(clinic, is_sampled ? "{\"max_rows\": 200}" : "{}");
        expect_joins("visits",
                     "PatientID>dimpatient.id|record>dimpatient.chart|status>visit_statuses.code");
        expect_joins("dimpatient", "parent_id>dimpatient.id");
        expect_joins("wards", "");
        assert_int_equal(column_of("dimpatient", "chart")->looks_unique, !is_sampled);
    }
    expect_list(&column_of("visit_statuses", "label")->cells, "Seen|No show|");
    assert_int_equal(column_of("wards", "floor")->cells.count, 0);
}

static void a_closer_look_finds_what_the_sample_missed(void **state)
{
    (void)state;
    survey(clinic, "{\"max_rows\": 1000}");
    const catalog_table *visits = catalog_find_table(&catalog, "visits");
    assert_true(visits->is_sampled && !visits->is_estimate);
    assert_int_equal(visits->row_count, 1500);
    assert_string_equal(column_of("visits", "seen_at")->latest, "2027-12-23");
    assert_false(column_of("visits", "seen_at")->is_range_sampled);
    expect_list(&column_of("visits", "kind")->values, "rare");
    assert_true(column_of("visits", "kind")->is_complete);
}

static void only_columns_of_names_are_indexed(void **state)
{
    (void)state;
    survey("CREATE TABLE t (full_name, email, sku); " ROWS(
               2500) "INSERT INTO t SELECT"
                     " 'Pat ' || char(65 + i % 26, 97 + i / 26 % 26, 97 + i / 676), 'someone' || i "
                     "|| '@x.test', 'SKU' || i FROM n",
           "{}");
    assert_int_equal(catalog.names.count, 1);
    assert_string_equal(catalog.names.items[0].column, "full_name");
    assert_non_null(strstr(catalog.names.items[0].lines, "Pat Esd\n"));
}

static void the_privacy_schema_learns_nothing_from_rows(void **state)
{
    (void)state;
    survey(clinic, "{\"privacy\": \"schema\"}");
    static const char *const absent[] = {"Pat ", "Seen", "inferred", "earliest", "stored_as"};
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        assert_null(strstr(everything, absent[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_and_amounts_are_known_by_their_form),
        cmocka_unit_test(json_has_paths_but_not_keys_that_are_data),
        cmocka_unit_test(checks_and_unique_keys_are_read_unless_they_name_what_is_hidden),
        cmocka_unit_test(a_definition_shows_nothing_hidden),
        cmocka_unit_test(secrets_are_known_by_name_and_by_form),
        cmocka_unit_test(joins_need_the_rows_to_agree),
        cmocka_unit_test(a_closer_look_finds_what_the_sample_missed),
        cmocka_unit_test(only_columns_of_names_are_indexed),
        cmocka_unit_test(the_privacy_schema_learns_nothing_from_rows),
    };
    return cmocka_run_group_tests(tests, NULL, forget);
}
