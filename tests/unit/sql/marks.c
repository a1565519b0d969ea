/* Where :name is a parameter, and what takes its place. */
#include "sql/marks.h"
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static bool mark(const char *dialect, mark_style style, const char *query, marked_query *out,
                 failure *why)
{
    json_auto_t *params = json_pack("{ss si s[ii]}", "a", "x' OR 1 --", "n", 2, "ids", 7, 8);
    return sql_mark(query, sql_dialect_find(dialect), style, params, out, why);
}

static void only_a_free_standing_name_is_marked(void **state)
{
    (void)state;
    static const struct {
        const char *dialect;
        mark_style style;
        const char *query, *marked;
        size_t values;
    } cases[] = {
        {"sqlite", MARKS_NUMBERED, "SELECT :a,':a' /* :a */,:n+:a", "SELECT ?1,':a' /* :a */,?2+?1",
         2},
        {"sqlite", MARKS_PLAIN, "SELECT :a, :a", "SELECT ?, ?", 2},
        {"sqlite", MARKS_NUMBERED, "x IN (:ids) OR y NOT IN :ids",
         "x IN (?1, ?2) OR y NOT IN (?1, ?2)", 2},
        {"postgres", MARKS_DOLLAR, "x::n, v[1:n], :n::text, $$:n$$, j ? 'k'",
         "x::n, v[1:n], $1::text, $$:n$$, j ? 'k'", 1},
        {"postgres", MARKS_DOLLAR, "x = ANY(ARRAY[:ids])", "x = ANY(ARRAY[$1, $2])", 2},
        {"postgres", MARKS_DOLLAR, "WHERE :a IS NULL OR c=:a", "WHERE $1::text IS NULL OR c=$2", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_MARKED marked_query out = {0};
        failure why;
        assert_true(mark(cases[i].dialect, cases[i].style, cases[i].query, &out, &why));
        assert_string_equal(out.text, cases[i].marked);
        assert_int_equal(out.values.count, cases[i].values);
    }
}

static void what_would_bind_wrongly_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"sqlite", "SELECT :b", "has no value"},
        {"sqlite", "SELECT :n WHERE c LIKE '%:a%'", "inside quotes"},
        {"sqlite", "SELECT :n -- AND c = :a", "inside quotes"},
        {"sqlite", "SELECT max(:ids)", "is a list"},
        {"sqlite", "SELECT ?, :a", "as :name"},
        {"sqlite", "SELECT @x, :a", "as :name"},
        {"postgres", "SELECT $1, :a", "as :name"},
        {"postgres", "SELECT :a, 'open", "close its quotes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_MARKED marked_query out = {0};
        failure why;
        assert_false(mark(cases[i][0], MARKS_NUMBERED, cases[i][1], &out, &why));
        assert_non_null(strstr(why.message, cases[i][2]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_free_standing_name_is_marked),
        cmocka_unit_test(what_would_bind_wrongly_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
