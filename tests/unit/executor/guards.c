/* The guards that need no source. Their cases are in tests/cases/guards/: a refusal's is a query
 * with the words that its message must hold, and a form has {} where another text goes. */
#include "common/json.h"
#include "common/text.h"
#include "executor/guard/text.h"
#include "executor/source/driver.h"
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static const char *language;
static json_t *cases;

static int load_cases(void **state)
{
    language = *state;
    AUTO_FREE char *path = text_format("tests/cases/guards/%s.json", language);
    cases = json_load_file(path, JSON_ALLOW_NUL, NULL);
    return cases ? 0 : -1;
}

static int release_cases(void **state)
{
    (void)state;
    json_decref(cases);
    return 0;
}

static size_t count_of(const char *list)
{
    size_t count = json_array_size(field(cases, list));
    assert_true(count > 0);
    return count;
}

static const json_t *query_at(const char *list, size_t index)
{
    const json_t *item = json_array_get(field(cases, list), index);
    return json_is_array(item) ? json_array_get(item, 0) : item;
}

static const char *text_at(const char *list, size_t index)
{
    return json_string_value(query_at(list, index));
}

static const char *words_at(const char *list, size_t index)
{
    return json_string_value(json_array_get(json_array_get(field(cases, list), index), 1));
}

static char *fill(const char *form, const char *text)
{
    const char *gap = strstr(form, "{}");
    return text_format("%.*s%s%s", (int)(gap - form), form, text, gap + 2);
}

/* `before`, then `count` times `piece`, then `middle`, then `count` times `closer`. */
static char *repeat(const char *before, const char *piece, size_t count, const char *middle,
                    const char *closer)
{
    buffer query = {0};
    buffer_append_text(&query, before);
    for (size_t i = 0; i < count; i++)
        buffer_append_text(&query, piece);
    buffer_append_text(&query, middle);
    for (size_t i = 0; i < count; i++)
        buffer_append_text(&query, closer);
    return buffer_take(&query);
}

static bool passes(const char *query, size_t size, failure *why)
{
    return query_text_check(query, size, why) &&
           driver_of(dialect_find(language))->guard(query, size, why);
}

static failure refusal_of(const char *query, size_t size, const char *words)
{
    failure why;
    if (passes(query, size, &why))
        fail_msg("passed: %.300s", query);
    if (!strcasestr(why.message, words) || !failure_is(&why, KIND_INVALID_SQL) || !why.cause)
        fail_msg("%.300s: %s", query, why.message);
    return why;
}

/* These two free the query. */

static void expect_pass(char *query)
{
    failure why;
    if (!passes(query, strlen(query), &why))
        fail_msg("%.300s: %s", query, why.message);
    free(query);
}

static failure expect_refusal(char *query, const char *words)
{
    failure why = refusal_of(query, strlen(query), words);
    free(query);
    return why;
}

static void expect_refused_in_each(const char *list, const char *form)
{
    for (size_t i = 0; i < count_of(list); i++) {
        failure why = expect_refusal(fill(form, text_at(list, i)), words_at(list, i));
        assert_true(why.has_offset);
        assert_non_null(strstr(why.message, "(line "));
    }
}

/* A trap ends so that a careless tokeniser takes what follows for a string, a name or a comment. */
static void expect_refused_behind_traps(const char *list, const char *trap_form)
{
    for (size_t i = 0; i < count_of("traps"); i++) {
        AUTO_FREE char *form = fill(trap_form, text_at("traps", i));
        expect_refused_in_each(list, form);
    }
}

static void expect_refused_in_forms(const char *list, const char *forms)
{
    for (size_t i = 0; i < count_of(forms); i++)
        expect_refused_in_each(list, text_at(forms, i));
}

static void honest_queries_pass(void **state)
{
    (void)state;
    for (size_t i = 0; i < count_of("honest"); i++)
        expect_pass(text_copy(text_at("honest", i)));
    expect_refusal(repeat("", "a", 1 << 19, "", ""), "limit is 262144");
}

static void postgres_names_each_refusal(void **state)
{
    (void)state;
    for (size_t i = 0; i < count_of("refused"); i++)
        refusal_of(text_at("refused", i), json_string_length(query_at("refused", i)),
                   words_at("refused", i));
    assert_int_equal(expect_refusal(text_copy("SELECT 1 FORM t"), "syntax").cause, CAUSE_SYNTAX);
    assert_int_equal(expect_refusal(text_copy("DROP TABLE t"), "DROP").cause, CAUSE_NOT_ALLOWED);
}

static void postgres_finds_a_call_wherever_it_is(void **state)
{
    (void)state;
    for (size_t i = 0; i < count_of("hiding_places"); i++) {
        const char *form = text_at("hiding_places", i);
        expect_pass(fill(form, "abs(1)"));
        failure why = expect_refusal(fill(form, "nextval('s')"), "nextval");
        assert_int_equal(why.offset, strstr(form, "{}") - form);
        assert_string_equal(why.name, "nextval");
    }
}

static void postgres_answers_long_and_deep_queries(void **state)
{
    (void)state;
    expect_pass(repeat("SELECT 1 WHERE x IN (", "12345, ", 30000, "1)", ""));
    expect_pass(repeat("SELECT 1 WHERE ", "x = 1 OR ", 5000, "true", ""));
    expect_pass(repeat("SELECT ", "(SELECT ", 100, "1", ")"));
    expect_pass(repeat("SELECT 1", "+1", 900, "", ""));
    expect_refusal(repeat("SELECT 1", "+1", 130000, "", ""), "too deeply");
    expect_refusal(repeat("SELECT 1", "+1", 4000, "", ""), "too deeply");
    expect_refusal(repeat("SELECT 1", " UNION SELECT 1", 15000, "", ""), "too deeply");
    expect_refusal(repeat("SELECT ", "(SELECT ", 1000, "1", ")"), "too deeply");
    expect_refusal(repeat("SELECT ", "(", 100000, "1", ")"), "too deeply");
    expect_refusal(repeat("SELECT 1 FROM ", "t,", 100000, "t", ""), "at most");
}

static void kql_refuses_each_construct_wherever_it_is(void **state)
{
    (void)state;
    expect_refused_in_forms("expressions", "nestings");
    expect_refused_behind_traps("expressions", "{} {} // '\"```");
    expect_refused_behind_traps("statements", "{} {}");
    for (size_t i = 0; i < count_of("leads"); i++) {
        AUTO_FREE char *form = text_format("%s{}", text_at("leads", i));
        expect_refused_in_each("statements", form);
    }
    expect_refused_in_each("ambiguous", "{}");
    for (size_t i = 0; i < count_of("traps"); i++)
        expect_pass(fill("{} T", text_at("traps", i)));
}

static void kql_gives_places_and_limits(void **state)
{
    (void)state;
    failure why = expect_refusal(text_copy("T\n| where a == 'é' or database('d')"),
                                 "database() is not allowed: it reaches outside this database "
                                 "(line 2, column 21)");
    assert_int_equal(why.offset, 23);
    expect_refusal(text_copy("// x"), "empty");
    expect_refusal(repeat("print ", "(", 201, "1", ")"), "limit");
    expect_pass(repeat("T | where a in (", "1, ", 40000, "1)", ""));
}

static void esql_refuses_each_construct_wherever_it_is(void **state)
{
    (void)state;
    expect_refused_in_forms("commands", "command_nestings");
    expect_refused_in_forms("sources", "source_nestings");
    expect_refused_behind_traps("commands", "{} | {} // \"` */");
    expect_refused_behind_traps("sources", "FROM ({}), ({}) // \"` */");
    expect_refused_in_each("malformed", "{}");
    for (size_t i = 0; i < count_of("traps"); i++)
        expect_pass(fill("{} | LIMIT 1", text_at("traps", i)));
}

static void esql_gives_places_and_limits(void **state)
{
    (void)state;
    expect_refusal(text_copy("FROM idx\n  | RERANK \"q\" ON a"),
                   "RERANK is not allowed: it calls an inference service (line 2, column 5)");
    expect_refusal(text_copy("/**/"), "empty");
    expect_refusal(repeat("ROW s = ", "(", 201, "1", ")"), "limit");
    expect_refusal(repeat("", "FROM (", 5000, "FROM a", ")"), "limit");
    expect_refusal(repeat("ROW s = 1 ", "/*", 5000, "", ""), "limit");
    expect_pass(repeat("FROM idx | WHERE a IN (", "1, ", 40000, "1)", ""));
}

#define GUARD_TEST(name, test)                                                                     \
    cmocka_unit_test_prestate_setup_teardown(test, load_cases, release_cases, name)

int main(void)
{
    const struct CMUnitTest tests[] = {
        GUARD_TEST("postgres", honest_queries_pass),
        GUARD_TEST("postgres", postgres_names_each_refusal),
        GUARD_TEST("postgres", postgres_finds_a_call_wherever_it_is),
        GUARD_TEST("postgres", postgres_answers_long_and_deep_queries),
        GUARD_TEST("kql", honest_queries_pass),
        GUARD_TEST("kql", kql_refuses_each_construct_wherever_it_is),
        GUARD_TEST("kql", kql_gives_places_and_limits),
        GUARD_TEST("esql", honest_queries_pass),
        GUARD_TEST("esql", esql_refuses_each_construct_wherever_it_is),
        GUARD_TEST("esql", esql_gives_places_and_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
