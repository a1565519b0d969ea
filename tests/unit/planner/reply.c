/* The ways in which models wrap, damage and decline an answer. */
#include "planner/reply/reply.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/plan.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The plan, or NULL. */
static json_t *read_as(const char *dialect_name, const char *reply, failure *why)
{
    step_result *result = step_result_decode(NULL);
    *why = (failure){0};
    reply_read_plan(reply, dialect_find(dialect_name), result, why);
    json_t *plan = json_incref(result->plan);
    step_result_destroy(&result);
    return plan;
}

static void assert_query(const char *dialect_name, const char *reply, const char *expected)
{
    failure why;
    json_auto_t *plan = read_as(dialect_name, reply, &why);
    assert_string_equal(why.message, "");
    assert_string_equal(field_text(plan_block(plan, 0), "sql"), expected);
}

static void finds_the_query(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"select 1", "select 1"},
        {"Select a From t", "Select a From t"},
        {"SELECT 1;\n\nAnswer: 4200", "SELECT 1"},
        {"SELECT a FROM t\nAnswer: 4200", "SELECT a FROM t"},
        {"SELECT a FROM t\n\nThis query lists them.", "SELECT a FROM t"},
        {"SELECT a FROM t\r\n\r\nThis query lists them.\r\n", "SELECT a FROM t"},
        {"SELECT a FROM t;\nWith this query you get them.", "SELECT a FROM t"},
        {"SELECT a\n\nFROM t\n\nWhere b = 1", "SELECT a\n\nFROM t\n\nWhere b = 1"},
        {"SELECT a,\nName as n,\nTotal::int\nFROM t", "SELECT a,\nName as n,\nTotal::int\nFROM t"},
        {"SELECT ';' -- it's; fine\nFROM t; Done.", "SELECT ';' -- it's; fine\nFROM t"},
        {"SELECT 1; DROP TABLE t", "SELECT 1; DROP TABLE t"},
        {"-- all\nWITH x AS (SELECT 1) SELECT * FROM x",
         "-- all\nWITH x AS (SELECT 1) SELECT * FROM x"},
        {"Select the rows like this:\nSELECT a FROM t", "SELECT a FROM t"},
        {"SQL: SELECT a FROM t", "SELECT a FROM t"},
        {"`SELECT a FROM t`", "SELECT a FROM t"},
        {"```\nSELECT 1\n```", "SELECT 1"},
        {"```SQL SELECT 1```", "SELECT 1"},
        {"```sql\r\nSELECT '```x'\r\n```\r\n", "SELECT '```x'"},
        {"```sql\nSELECT 1\n```\nthen\n```sql\nSELECT 2\n```\nNote\n```sql\nWHERE a\n```",
         "SELECT 2"},
        {"```sql\nSELECT 1\n```\n```\n| 1 |\n```", "SELECT 1"},
        {"SELECT item\\_name FROM t WHERE a LIKE 'x\\_y'",
         "SELECT item_name FROM t WHERE a LIKE 'x\\_y'"},
        {"SELECT '{\"sql\": \"x\"}'::jsonb", "SELECT '{\"sql\": \"x\"}'::jsonb"},
        {"SELECT '[{\"sql\": \"x\"}]'::jsonb", "SELECT '[{\"sql\": \"x\"}]'::jsonb"},
        {"SELECT '</think>' AS tag", "SELECT '</think>' AS tag"},
        {"SELECT 0 first\n</think>\nSELECT 1", "SELECT 1"},
        {"{\"sql\": \"SELECT\n1\",}", "SELECT\n1"},
        {"{\"sql\": \"SELECT a ~ '\\d' OR b = \\'x\\'\"}", "SELECT a ~ '\\d' OR b = 'x'"},
        {"{\"sql\": \"SELECT 0\"} No: {\"sql\": \"SELECT '}'\"}", "SELECT '}'"},
        {"{\"blocks\": [{\"sql\": \"SELECT 1\"}}]", "SELECT 1"},
        {"{\"version\": 1, \"blocks\": [{\"sql\": \"SELECT 1\"}]}", "SELECT 1"},
        {"{\"sql\": \"SELECT 1\", \"blocks\": [], \"unanswerable\": \"\"}", "SELECT 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_query("postgres", cases[i][0], cases[i][1]);
}

static void unwraps_quotes_tags_and_tool_calls(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\"SELECT a FROM t WHERE b = 'x'\"", "SELECT a FROM t WHERE b = 'x'"},
        {"\"SELECT a\\nFROM \\\"t\\\"\"", "SELECT a\nFROM \"t\""},
        {"\"SELECT \"a\"\nFROM \"t\"\"\nThat is all.", "SELECT \"a\"\nFROM \"t\""},
        {"'SELECT a FROM t WHERE b = 'x''", "SELECT a FROM t WHERE b = 'x'"},
        {"\"\"\"\nSELECT 1;\n\"\"\"", "SELECT 1"},
        {"Query: “SELECT 1”.", "SELECT 1"},
        {"«SELECT 1»", "SELECT 1"},
        {"<sql>SELECT a FROM t WHERE b < c</sql>", "SELECT a FROM t WHERE b < c"},
        {"<answer>\n<query>\nSELECT '</b>'\n</query>\n</answer>", "SELECT '</b>'"},
        {"SELECT [<b>a</b>] FROM t", "SELECT [<b>a</b>] FROM t"},
        {"[SQL]SELECT 1[/SQL]", "SELECT 1"},
        {"SELECT '\\end{a}' \\end{code} Comment: it works", "SELECT '\\end{a}'"},
        {"<tool_call>\n<function=run>\n<parameter=sql>\nSELECT 1\n</parameter>", "SELECT 1"},
        {"[run_query(sql=\"SELECT count(*) FROM t\")]", "SELECT count(*) FROM t"},
        {"<tool_call>{\"name\": \"f\", \"arguments\": {\"sql\": \"SELECT 1\"}}</tool_call>",
         "SELECT 1"},
        {"[TOOL_CALLS][{\"arguments\": {\"db\": \"shop\", \"statement\": \"SELECT 1\"}}]",
         "SELECT 1"},
        {"{\"name\": \"f\", \"parameters\": {\"query\": \"SELECT 1\"}}", "SELECT 1"},
        {"{\"function\": {\"arguments\": \"{\\\"query\\\": \\\"SELECT 1\\\"}\"}}", "SELECT 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_query("postgres", cases[i][0], cases[i][1]);
}

static void drops_prose_in_any_script(void **state)
{
    (void)state;
    static const char *const explanations[] = {
        "\n\n这条语句统计图书数量。",    "\nSQL 查询返回一行。",      "\n\n说明：\n- 统计数量",
        "\n\nЭтот запрос считает книги", "\nЗапрос вернёт 2 строки.", "\n\nПояснение: см. выше",
    };
    for (size_t i = 0; i < COUNT_OF(explanations); i++) {
        AUTO_FREE char *reply = text_format("SELECT a FROM t%s", explanations[i]);
        assert_query("sqlite", reply, "SELECT a FROM t");
    }
}

static void keeps_names_in_any_script(void **state)
{
    (void)state;
    static const char *const queries[] = {
        "SELECT\n名前,\n年齢\nFROM\n\n社員",
        "SELECT a FROM\nкниги к\nWHERE\nцена > 1.",
        "SELECT\nцена::int, 'раз два три.'\nFROM t",
        "SELECT a FROM t\nWHERE b = 1 -- 只要一个。\nAND\nц = 2 -- и так.",
        "SELECT a FROM t WHERE b = 'x\n\n这是值。\n'",
    };
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        assert_query("postgres", queries[i], queries[i]);
}

/* Each starts with a part that would run by itself. Whole, it is right or the guard refuses it. */
static void never_cuts_a_query_short(void **state)
{
    (void)state;
    static const char *const queries[][2] = {
        {"sqlite", "SELECT a FROM t;\nWHERE b = 1"},
        {"sqlite", "SELECT a FROM t; -- and\nINTERSECT\nSELECT a FROM u"},
        {"sqlite", "SELECT a FROM t\n# the active ones\nWHERE b = 1"},
        {"sqlite", "SELECT a FROM t\n/* 只要美国。\n*/ WHERE b = 1"},
        {"sqlite", "SELECT a FROM t ORDER BY a\nDESC。"},
        {"kql", "Events\n| take 9\n// 只要美国。\n\n// 如下\n| where b == 1"},
        {"kql", "Events\n| take 9\n| where b == 1。"},
        {"kql", "Events\n| take 9\n# the active ones\n| where b == 1"},
    };
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        assert_query(queries[i][0], queries[i][1], queries[i][1]);
    assert_query("sqlite", "run(\n  \"SELECT a FROM t\"\n  \"WHERE b = 1\"\n)",
                 "SELECT a FROM t\nWHERE b = 1");
    assert_query("sqlite", "SELECT a FROM t;\nWhere a is the name.", "SELECT a FROM t");
    assert_query("kql", "Events | count\nResult:\n| Count |\n| 1 |", "Events | count");
}

static void tells_python_that_ignores_the_rows(void **state)
{
    (void)state;
    assert_true(reply_has_stray_python("```python\ndf = pd.read_sql(q, db)\ndf.plot()\n```"));
    assert_true(reply_has_stray_python(
        "```python\n# df\ndata = {'a': [1]}\ndf = pd.DataFrame(data)\ndf.plot()\n```"));
    assert_false(
        reply_has_stray_python("```python\nm = df.a.mean()\ndf = pd.DataFrame({'m': [m]})\n```"));
    assert_false(reply_has_stray_python("```sql\nSELECT 1\n```"));
}

static void finds_piped_queries(void **state)
{
    (void)state;
    assert_query("kql", "Here it is:\nEvents\n| count\n\nThis counts them.", "Events\n| count");
    assert_query("kql", "let n = 1;\nEvents | take n", "let n = 1;\nEvents | take n");
    assert_query("kql", "```kusto\n['My Events'] | count\n```", "['My Events'] | count");
    assert_query("kql", "Events", "Events");
    assert_query("esql", "FROM logs | LIMIT 1\n\nIt gives one row.", "FROM logs | LIMIT 1");
}

static void refuses_what_is_no_whole_answer(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", KIND_INVALID_PLAN},
        {"There are 12 of them.", KIND_INVALID_PLAN},
        {"\"SELECT a FROM t WHERE", KIND_INVALID_PLAN},
        {"\"SELECT a FROM t\"\n\"WHERE b", KIND_INVALID_PLAN},
        {"Here it is: SELECT a FROM t\nEXCEPT\nSELECT a FROM u", KIND_INVALID_PLAN},
        {"{\"name\": \"weather\", \"arguments\": {\"city\": \"Paris\"}}", KIND_INVALID_PLAN},
        {"<think>\nSELECT 1", KIND_INVALID_PLAN},
        {"{\"blocks\": [{\"type\": \"sql\", \"sql\": \"SELECT 1\"}, {\"type\":", KIND_INVALID_PLAN},
        {"{\"sql\": \"SELECT 1\" \"x\"}", KIND_INVALID_PLAN},
        {"{\"version\": \"2\", \"blocks\": [{\"sql\": \"SELECT 1\"}]}", KIND_INVALID_PLAN},
        {"{\"blocks\": [{\"code\": \"x\", \"inputs\": [\"absent\"]}]}", KIND_INVALID_PLAN},
        {"UNANSWERABLE: no weather here", KIND_UNANSWERABLE},
        {"```sql\nUNANSWERABLE: no weather here\n```", KIND_UNANSWERABLE},
        {"I am sorry.\n**Clarify:** which year?", KIND_NEEDS_CLARIFICATION},
        {"{\"sql\": \"\", \"unanswerable\": \"no weather\"}", KIND_UNANSWERABLE},
        {"{\"needs_clarification\": true}", KIND_NEEDS_CLARIFICATION},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        failure why;
        json_auto_t *plan = read_as("sqlite", cases[i][0], &why);
        assert_string_equal(why.kind, cases[i][1]);
        assert_null(plan);
    }
}

static void joins_a_query_and_its_python(void **state)
{
    (void)state;
    failure why;
    json_auto_t *plan = read_as(
        "sqlite", "```sql\nSELECT a FROM t\n```\n```python\nresult = df.a.std()\n```", &why);
    assert_int_equal(plan_block_count(plan), 2);
    const json_t *outputs = field(plan_block(plan, 1), "outputs");
    assert_string_equal(json_string_value(json_array_get(outputs, 0)), "result");

    json_auto_t *tutorial = read_as(
        "sqlite", "```sql\nSELECT 1\n```\n```python\ndf = pd.read_sql(query, db)\n```", &why);
    assert_int_equal(plan_block_count(tutorial), 1);
}

static size_t count_outputs(const char *code)
{
    failure why;
    AUTO_FREE char *reply = text_format("```sql\nSELECT a FROM t\n```\n```python\n%s\n```", code);
    json_auto_t *plan = read_as("sqlite", reply, &why);
    return json_array_size(field(plan_block(plan, 1), "outputs"));
}

static void declares_result_when_it_is_assigned(void **state)
{
    (void)state;
    assert_int_equal(count_outputs("result=df.a.std()"), 1);
    assert_int_equal(count_outputs("if len(df):\n    result  = 1"), 1);
    assert_int_equal(count_outputs("my_result = df.a.std()\nprint(my_result == 1)"), 0);
}

static void splits_python_from_the_fence_of_its_query(void **state)
{
    (void)state;
    failure why;
    json_auto_t *plan =
        read_as("sqlite", "```sql\nSELECT a FROM t;\n-- Plot\nimport math\ndf.plot()\n```", &why);
    assert_string_equal(field_text(plan_block(plan, 0), "sql"), "SELECT a FROM t");
    assert_string_equal(field_text(plan_block(plan, 1), "code"), "import math\ndf.plot()");

    json_auto_t *quoted = read_as("sqlite", "```sql\nSELECT 'a;\nimport df'\n```", &why);
    assert_string_equal(field_text(plan_block(quoted, 0), "sql"), "SELECT 'a;\nimport df'");
}

static void assert_read(const char *reply, size_t doubt_count, size_t probe_count)
{
    failure why;
    step_result *result = step_result_decode(NULL);
    assert_true(reply_read_plan(reply, dialect_find("sqlite"), result, &why));
    assert_int_equal(result->doubts.count, doubt_count);
    assert_int_equal(result->probes.count, probe_count);
    step_result_destroy(&result);
}

#define FENCED(query) "\n```sql\n" query "\n```\n"

static void doubts_a_dropped_query_but_not_a_draft(void **state)
{
    (void)state;
    assert_read("Vans:" FENCED("SELECT a FROM t;") "Drivers:" FENCED("SELECT b FROM u;"), 1, 0);
    assert_read(FENCED("SELECT a FROM t") "Wait, it is in u:" FENCED("SELECT a FROM u"), 0, 0);
    assert_read(FENCED("SELECT a FROM t;") "So:" FENCED("SELECT max(a) FROM (SELECT a FROM t)"), 0,
                0);
    assert_read(FENCED("SELECT a FROM t") "The filter is" FENCED("WHERE b = 1"), 0, 0);
    assert_read("Vans:\nSELECT a FROM t\n\nDrivers:\nSELECT b FROM u", 1, 0);
    assert_read("SELECT a FROM t;\nFor the drivers:" FENCED("SELECT b FROM u"), 1, 0);
    assert_read("SELECT a FROM t;\n\nAlternatively:\nSELECT a FROM u", 0, 0);
    assert_read("SELECT a FROM t WHERE b;\n\nExplanation:\nSELECT a FROM t: takes each a.", 0, 0);
}

static void reads_probes(void **state)
{
    (void)state;
    assert_read("Let me look.\n```json\n{\"probe\": [\"SELECT 1\", 7, \" \", \"SELECT 2\"]}\n```",
                0, 2);
    assert_read("{\"probe\": \"SELECT 1\", \"sql\": \"\", \"blocks\": []}", 0, 1);
    assert_read("{\"probe\": [\"a\", \"b\", \"c\", \"d\", \"e\"]}", 0, PROBES_PER_ROUND_MAX);
    assert_read("{\"probe\": [\"SELECT 1\"], \"sql\": \"SELECT 2\"}", 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_query),
        cmocka_unit_test(unwraps_quotes_tags_and_tool_calls),
        cmocka_unit_test(drops_prose_in_any_script),
        cmocka_unit_test(keeps_names_in_any_script),
        cmocka_unit_test(never_cuts_a_query_short),
        cmocka_unit_test(tells_python_that_ignores_the_rows),
        cmocka_unit_test(doubts_a_dropped_query_but_not_a_draft),
        cmocka_unit_test(reads_probes),
        cmocka_unit_test(finds_piped_queries),
        cmocka_unit_test(refuses_what_is_no_whole_answer),
        cmocka_unit_test(joins_a_query_and_its_python),
        cmocka_unit_test(declares_result_when_it_is_assigned),
        cmocka_unit_test(splits_python_from_the_fence_of_its_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
