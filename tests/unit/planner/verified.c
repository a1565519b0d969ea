/* Which examples a model may see, and which may answer without one. */
#include "common/text.h"
#include "planner/same_question.h"
#include "planner/visible_notes.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static bool are_same(const char *left, const char *right)
{
    AUTO_FREE char *one = question_key(left);
    AUTO_FREE char *other = question_key(right);
    return text_equal(one, other);
}

static void only_case_spacing_and_the_last_mark_may_differ(void **state)
{
    (void)state;
    assert_true(are_same("How many orders?", "  how  many\nORDERS "));
    assert_true(are_same("Сколько заказов ?", "сколько заказов"));
    assert_false(are_same("Orders > 5?", "Orders < 5?"));
    assert_false(are_same("Orders over 1.5?", "Orders over 15?"));
}

static bool can_answer(char *question, char *sql)
{
    return example_can_answer(&(note_example){.question = question, .sql = sql});
}

static void a_query_with_a_date_of_its_own_is_not_run_again(void **state)
{
    (void)state;
    assert_false(can_answer("Sales last month?", "SELECT 1 FROM t WHERE day >= '2024-03-01'"));
    assert_false(can_answer("Sales today?", "SELECT 1 FROM t WHERE at >= 1710374400"));
    assert_false(can_answer("Sales from 2020 until today?",
                            "SELECT 1 FROM t WHERE day BETWEEN '2020-01-01' AND '2024-03-14'"));
    assert_true(can_answer("Sales in 2024?",
                           "SELECT 1 FROM t WHERE day >= '2024-01-01' AND day < '2025-01-01'"));
    assert_true(can_answer("Large sales?", "SELECT 1 FROM t WHERE total > 2000"));
}

static bool is_shown(const char *sql)
{
    json_auto_t *tables =
        json_loads("{\"dialect\": \"sqlite\", \"tables\": [{\"name\": \"staff\", \"columns\": "
                   "[{\"name\": \"id\"}]},"
                   " {\"name\": \"teams\", \"columns\": [{\"name\": \"title\"}]}]}",
                   0, NULL);
    json_auto_t *document = json_pack("{s[{ss ss}]}", "examples", "question", "q", "sql", sql);
    source_catalog catalog;
    source_notes notes;
    failure why;
    assert_true(catalog_decode(tables, &catalog, &why));
    assert_true(notes_decode(document, &notes, &why));
    char *denied[] = {"Staff.salary", "secrets"};
    notes_keep_visible(&notes, &catalog, &(source_options){.deny = {denied, COUNT_OF(denied)}});
    bool is_kept = notes.examples.count == 1;
    notes_release(&notes);
    catalog_release(&catalog);
    return is_kept;
}

static void an_example_that_may_read_what_is_hidden_is_dropped(void **state)
{
    (void)state;
    assert_true(is_shown("SELECT count(*) FROM staff"));
    assert_true(is_shown("SELECT * FROM teams"));
    assert_false(is_shown("SELECT * FROM staff"));
    assert_false(is_shown("SELECT id FROM staff ORDER BY salary"));
    assert_false(is_shown("SELECT \"salary\" FROM staff"));
    assert_false(is_shown("SELECT id FROM staff WHERE id IN (SELECT x FROM secrets)"));
    assert_false(is_shown("SELECT salary FROM staff, json_each('[]')"));
    assert_false(is_shown("SELECT id FROM staff JOIN teams USING (salary)"));
    assert_false(is_shown("SELEC salary"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_case_spacing_and_the_last_mark_may_differ),
        cmocka_unit_test(a_query_with_a_date_of_its_own_is_not_run_again),
        cmocka_unit_test(an_example_that_may_read_what_is_hidden_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
