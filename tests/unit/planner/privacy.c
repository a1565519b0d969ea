/* What is left of errors and earlier queries when the data may not leave. */
#include "planner/privacy.h"
#include "common/failure.h"
#include "common/memory.h"
#include "common/text.h"
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#undef fail

static const char known[] = "SELECT nmae, \"Unit Price\" FROM people -- from Paris in 2024";

static void errors_lose_their_values(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {KIND_SANDBOX_FAILED, "KeyError: 'SECRET'", "KeyError"},
        {KIND_SANDBOX_FAILED, "KeyError: 'nmae' near SECRET", "See nmae"},
        {KIND_INVALID_SQL, "relation \"a\"SECRET\" does not exist", "relation"},
        {KIND_INVALID_SQL, "can't find \"nmae\" in 'SECRET", "can't find \"nmae\" in"},
        {KIND_INVALID_SQL, "erreur de syntaxe dans tsquery : « a SECRET »", "erreur de syntaxe"},
        {KIND_INVALID_SQL, "Spalte »nmae« passt nicht zu »SECRET«", "»nmae« passt"},
        {KIND_INVALID_SQL, "la colonne « nmae » manque : « SECRET", "« nmae » manque"},
        {KIND_INVALID_SQL, "too many dotted names: SECRET@mail.example.co.uk", "dotted names"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        failure error;
        fail(&error, cases[i][0], "%s", cases[i][1]);
        if (failure_is(&error, KIND_INVALID_SQL))
            failure_explain(&error, CAUSE_SYNTAX, NULL);
        AUTO_BUFFER buffer told = {0};
        privacy_append_error(&told, PRIVACY_LEVEL_SAMPLES, &error, dialect_find("postgres"), known);
        assert_null(strstr(told.data, "SECRET"));
        assert_non_null(strstr(told.data, cases[i][2]));
    }
}

static void a_query_error_is_told_by_its_cause(void **state)
{
    (void)state;
    static const struct {
        const char *kind;
        failure_cause cause;
        const char *name;
        const char *told;
    } cases[] = {
        {KIND_EXECUTION_FAILED, CAUSE_DIVISION_BY_ZERO, NULL,
         "execution_failed. division by zero."},
        {KIND_EXECUTION_FAILED, CAUSE_INVALID_VALUE, NULL,
         "execution_failed. invalid input syntax."},
        {KIND_EXECUTION_FAILED, CAUSE_UNKNOWN_COLUMN, "nmae",
         "execution_failed. no such column. See nmae."},
        {KIND_EXECUTION_FAILED, CAUSE_UNKNOWN_COLUMN, "SECRET",
         "execution_failed. no such column."},
        {KIND_EXECUTION_FAILED, CAUSE_NONE, NULL, "execution_failed."},
        {KIND_INVALID_SQL, CAUSE_NONE, NULL, "invalid_sql."},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        failure error;
        fail(&error, cases[i].kind, "SECRET is out of range, and 'people' does not exist");
        failure_explain(&error, cases[i].cause, cases[i].name);
        AUTO_BUFFER buffer told = {0};
        privacy_append_error(&told, PRIVACY_LEVEL_SAMPLES, &error, dialect_find("postgres"), known);
        AUTO_FREE char *expected = text_format(
            "%s The full message is withheld, since it may quote the data.", cases[i].told);
        assert_string_equal(told.data, expected);
    }
}

static void queries_lose_their_literals(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a = 'it''s SECRET' AND b = 'paris'", "a = '...' AND b = 'paris'"},
        {"\"Unit Price\" = \"SECRET\"", "\"Unit Price\" = \"...\""},
        {"id = 4711 AND year = 2024 LIMIT 10", "id = ... AND year = 2024 LIMIT 10"},
        {"a /* SECRET */-- SECRET\nb", "a   b"},
        {"a = $x$SECRET$x$", "a =  "},
        {"a = 'x\\' AND b = 'SECRET'", "a = '...'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER buffer masked = {0};
        privacy_append_masked_query(&masked, cases[i][0], known);
        assert_string_equal(masked.data, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_lose_their_values),
        cmocka_unit_test(a_query_error_is_told_by_its_cause),
        cmocka_unit_test(queries_lose_their_literals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
