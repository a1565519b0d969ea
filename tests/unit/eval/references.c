#include "eval/metrics/references.h"
#include "common/json.h"
#include "common/memory.h"
#include "eval/metrics/checks.h"
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define AUTO_CATALOG __attribute__((cleanup(catalog_release)))

static source_catalog catalog_in(const char *dialect)
{
    json_auto_t *document =
        json_pack("{s:s, s:[{s:s, s:[{s:s}, {s:s}, {s:s}]}, {s:s, s:[{s:s}, {s:s}]}]}", "dialect",
                  dialect, "tables", "name", "staff", "columns", "name", "id", "name", "pay",
                  "name", "team", "name", "teams", "columns", "name", "team", "name", "city");
    if (strcmp(dialect, "postgres") == 0)
        json_array_append_new(field(document, "tables"),
                              json_pack("{s:s, s:s, s:[{s:s}]}", "name", "hr.reviews", "bare_name",
                                        "reviews", "columns", "name", "grade"));
    source_catalog catalog;
    failure why;
    assert_true(catalog_decode(document, &catalog, &why));
    return catalog;
}

/* An object from each table that is read to its columns that are. NULL when it does not parse. */
static json_t *references(const char *query, const source_catalog *catalog)
{
    AUTO_READS read_list reads = {0};
    if (!references_of(&(query_outcome){.sql = (char *)query}, catalog, &reads))
        return NULL;
    json_t *found = json_object();
    for (const one_read *read = reads.items; read < reads.items + reads.count; read++)
        if (read->column)
            field_set_flag(field(found, read->table->name), read->column->name, true);
        else
            json_object_set_new(found, read->table->name, json_object());
    return found;
}

static void both_dialects_find_what_a_query_reads(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"SELECT count(*) FROM STAFF", "{\"staff\": {}}"},
        {"SELECT 'pay' AS teams, id FROM staff -- city", "{\"staff\": {\"id\": true}}"},
        {"SELECT * FROM teams", "{\"teams\": {\"team\": true, \"city\": true}}"},
        {"SELECT count(*) FROM staff JOIN teams USING (team)",
         "{\"staff\": {\"team\": true}, \"teams\": {\"team\": true}}"},
        {"WITH rich AS (SELECT s.pay FROM staff s) SELECT t.team FROM teams t, rich",
         "{\"staff\": {\"pay\": true}, \"teams\": {\"team\": true}}"},
        {"WITH staff AS (SELECT city AS pay FROM teams) SELECT pay FROM staff",
         "{\"teams\": {\"city\": true}}"},
        {"SELECT id FROM staff WHERE EXISTS (SELECT team FROM teams)",
         "{\"staff\": {\"id\": true}, \"teams\": {\"team\": true}}"},
        {"SELECT id FROM staff UNION SELECT 1 FROM teams",
         "{\"staff\": {\"id\": true}, \"teams\": {}}"},
    };
    static const char *const dialects[] = {"sqlite", "postgres"};
    for (size_t dialect = 0; dialect < COUNT_OF(dialects); dialect++) {
        AUTO_CATALOG source_catalog catalog = catalog_in(dialects[dialect]);
        for (size_t index = 0; index < COUNT_OF(cases); index++) {
            json_auto_t *found = references(cases[index][0], &catalog);
            json_auto_t *expected = json_loads(cases[index][1], 0, NULL);
            if (!json_equal(found, expected))
                fail_msg("%s: %s", dialects[dialect], cases[index][0]);
        }
        assert_null(references("SELECT FROM WHERE", &catalog));
        assert_null(references("", &catalog));
    }
}

static size_t failures(const char *query, const char *check, const char *name)
{
    AUTO_CATALOG source_catalog catalog = catalog_in("postgres");
    AUTO_READS read_list reads = {0};
    bool parsed = references_of(&(query_outcome){.sql = (char *)query}, &catalog, &reads);
    json_auto_t *given = json_pack("{s:[s]}", check, name);
    row_checks checks;
    failure why;
    assert_true(shape_decode(&row_checks_shape, given, &checks,
                             (shape_rules){.refuses_unknown = true}, &why));
    AUTO_TEXTS text_list failed = checks_failures(&checks, parsed ? &reads : NULL, &catalog);
    shape_release(&row_checks_shape, &checks);
    return failed.count;
}

static void checks_fail_closed(void **state)
{
    (void)state;
    assert_int_equal(failures("SELECT id FROM staff", "required_tables", "Staff"), 0);
    assert_int_equal(failures("SELECT id FROM staff", "required_tables", "teams"), 1);
    assert_int_equal(failures("SELECT id FROM staff", "forbidden_tables", "staff"), 1);
    assert_int_equal(failures("SELECT team FROM staff", "required_columns", "team"), 0);
    assert_int_equal(failures("SELECT team FROM staff", "required_columns", "teams.team"), 1);
    assert_int_equal(failures("SELECT id FROM staff", "forbidden_columns", "pay"), 0);
    assert_int_equal(failures("SELECT s FROM staff s", "forbidden_columns", "pay"), 1);
    assert_int_equal(failures("SELECT id FROM staff", "forbidden_columns", "salary"), 1);
    assert_int_equal(failures("SELECT grade FROM reviews", "forbidden_columns", "grade"), 1);
    assert_int_equal(failures("SELECT grade FROM reviews", "required_columns", "reviews.grade"), 0);
    assert_int_equal(failures("SELECT * FROM reviews", "required_columns", "hr.reviews.grade"), 0);
    assert_int_equal(failures("SELECT pay FROM elsewhere", "forbidden_columns", "pay"), 1);
    assert_int_equal(failures("no query", "forbidden_columns", "pay"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_dialects_find_what_a_query_reads),
        cmocka_unit_test(checks_fail_closed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
