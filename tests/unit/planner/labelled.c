#include "planner/reply/labelled.h"
#include "common/json.h"
#include "common/text.h"
#include "planner/plan_text.h"
#include "proto/plan.h"
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define JOINING "```python\nresult = crm_df.merge(_2025_goals_df)\n```"
#define BOTH "```sql crm\nSELECT `a`\n```\n\n```sql 2025-goals\nSELECT 2\n```"

static json_t *read_plan(const char *reply, failure *why)
{
    AUTO_TEXTS text_list sources = {0};
    text_list_add(&sources, "crm");
    text_list_add(&sources, "2025-goals");
    json_t *plan = NULL;
    assert_true(labelled_applies(reply));
    labelled_read_plan(reply, &sources, &plan, why);
    return plan;
}

static void a_plan_is_shown_as_it_is_read(void **state)
{
    (void)state;
    static const char *const replies[] = {
        BOTH "\n\n" JOINING,
        "```sql crm\nSELECT 1\n```",
        "```sql crm as a\nSELECT 1\n```\n\n```sql crm as b\nSELECT 2\n```\n\n```python\na + b\n```",
    };
    for (size_t i = 0; i < sizeof replies / sizeof *replies; i++) {
        failure why;
        json_auto_t *plan = read_plan(replies[i], &why);
        assert_non_null(plan);
        written_plan written;
        shape_decode(&written_plan_shape, plan, &written, (shape_rules){.lenient = true}, NULL);
        AUTO_BUFFER buffer shown = {0};
        plan_append_for_model(&shown, &written, dialect_or_sql(NULL), PYTHON_IN_FENCE);
        shape_release(&written_plan_shape, &written);
        assert_string_equal(shown.data, replies[i]);
    }
}

static void a_label_may_be_written_loosely(void **state)
{
    (void)state;
    static const char *const replies[] = {
        "Here:\r\n  ```mysql db=\"crm\"\r\nSELECT 1\r\n  ```\r\n",
        "```SQL:crm\nSELECT 1",
    };
    for (size_t i = 0; i < sizeof replies / sizeof *replies; i++) {
        failure why;
        json_auto_t *plan = read_plan(replies[i], &why);
        assert_string_equal(field_text(plan_block(plan, 0), "db"), "crm");
        assert_string_equal(field_text(plan_block(plan, 0), "sql"), "SELECT 1");
    }
}

static void half_an_answer_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {BOTH, "give Python"},
        {BOTH "\n```python\nresult = crm_df\n```", "_2025_goals_df"},
        {BOTH "\n```python\nboth = crm_df.merge(_2025_goals_df)\n```", "assign"},
        {BOTH "\n```sql crm\nSELECT 3\n```\n" JOINING, "one query for each"},
        {"```sql crm\n```", "must be a query"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        failure why;
        assert_null(read_plan(cases[i][0], &why));
        assert_non_null(strstr(why.message, cases[i][1]));
    }
    assert_false(labelled_applies("```json\n{\"blocks\": []}\n```"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_is_shown_as_it_is_read),
        cmocka_unit_test(a_label_may_be_written_loosely),
        cmocka_unit_test(half_an_answer_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
