/* The resolver reads what people wrote for Spider and BIRD. */
#include "sql/query.h"
#include "tests/unit/sql/public_data.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_resolves(const char *questions_file, const char *schemas_file,
                            const char *dialect)
{
    json_auto_t *questions = public_file(questions_file);
    json_auto_t *schemas = public_file(schemas_file);
    size_t total = schemas ? json_array_size(questions) : 0;
    size_t resolved = 0;
    for (size_t i = 0; i < total; i++) {
        const json_t *question = json_array_get(questions, i);
        source_catalog catalog = public_catalog(schemas, field_text(question, "db_id"), dialect);
        sql_query *query = sql_resolve(public_query(question), &catalog);
        if (query && sql_is_resolved(query))
            resolved++;
        else
            print_message("%s: %s\n", query ? "unresolved" : "unread", public_query(question));
        sql_query_destroy(&query);
        catalog_release(&catalog);
    }
    if (total == 0) {
        print_message("%s is absent: tests/fetch_data.py fetches it\n", questions_file);
        json_decref(questions);
        json_decref(schemas);
        skip();
    }
    print_message("%zu of %zu resolved\n", resolved, total);
    assert_true(100 * resolved >= 99 * total);
}

static void spider_resolves(void **state)
{
    (void)state;
    assert_resolves("spider/dev.json", "spider/tables.json", "sqlite");
}

static void bird_resolves_on_sqlite(void **state)
{
    (void)state;
    assert_resolves("bird/mini_dev_sqlite.json", "bird/dev_tables.json", "sqlite");
}

static void bird_resolves_on_postgres(void **state)
{
    (void)state;
    assert_resolves("bird/mini_dev_postgresql.json", "bird/dev_tables.json", "postgres");
}

static void bird_resolves_on_mysql(void **state)
{
    (void)state;
    assert_resolves("bird/mini_dev_mysql.json", "bird/dev_tables.json", "mysql");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spider_resolves),
        cmocka_unit_test(bird_resolves_on_sqlite),
        cmocka_unit_test(bird_resolves_on_postgres),
        cmocka_unit_test(bird_resolves_on_mysql),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
