/* What the planner makes of a task's fields, also those of a newer or older askq. */
#include "planner/input.h"
#include "planner/options.h"
#include "planner/tasks/repair.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define AUTO_INPUT __attribute__((cleanup(task_input_release)))

/* Hands over `fields`. */
static task_input input_of(json_t *fields)
{
    assert_non_null(fields);
    task_input input;
    task_input_decode(fields, &input);
    json_decref(fields);
    return input;
}

static void an_unknown_privacy_level_is_the_strictest(void **state)
{
    (void)state;
    AUTO_INPUT task_input input = input_of(
        json_pack("{s{s{ss}}s[{s{ss}}{s{ss}}{}]}", "source", "options", "privacy", "names",
                  "siblings", "options", "privacy", "names", "options", "privacy", "samples"));
    assert_int_equal(input.source->options.privacy, PRIVACY_LEVEL_SCHEMA);
    assert_int_equal(input.siblings.items[0].options.privacy, PRIVACY_LEVEL_SCHEMA);
    assert_int_equal(input.siblings.items[1].options.privacy, PRIVACY_LEVEL_SAMPLES);
    assert_int_equal(input.siblings.items[2].options.privacy, PRIVACY_LEVEL_RESULTS);
}

static void an_unknown_stage_may_have_read_rows(void **state)
{
    (void)state;
    AUTO_INPUT task_input input = input_of(json_pack("{s{ss}}", "repair", "stage", "later"));
    assert_int_equal(input.repair->stage, FAILED_IN_EXECUTION);
}

static void the_cause_decides_whether_the_schema_widens(void **state)
{
    (void)state;
    static const struct {
        const char *kind;
        const char *cause;
        bool widens;
    } cases[] = {
        {KIND_INVALID_SQL, "unknown_table", true},  {KIND_INVALID_SQL, "unknown_column", true},
        {KIND_INVALID_SQL, "syntax", false},        {KIND_INVALID_SQL, "unknown_function", false},
        {KIND_INVALID_SQL, "type_mismatch", false}, {KIND_INVALID_SQL, NULL, true},
        {KIND_EXECUTION_FAILED, NULL, true},        {KIND_EXECUTION_TIMEOUT, NULL, false},
        {KIND_SANDBOX_FAILED, NULL, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_INPUT task_input input =
            input_of(json_pack("{s{s{ssss*ss}}}", "repair", "error", "kind", cases[i].kind, "cause",
                               cases[i].cause, "message", "no such table"));
        assert_int_equal(repair_needs_wider_schema(input.repair), cases[i].widens);
    }
}

static void a_wrong_option_is_told_what_it_may_be(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"vary\": 1}", "The option vary must be one of: all, temperature."},
        {"{\"examples\": 21}", "The option examples must be a number from 0 to 20."},
        {"{\"temperature\": -1}", "The option temperature must be a number from 0 to 2."},
        {"{\"repairs\": \"many\", \"hints\": 0}", "The option hints must be true or false."},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_INPUT task_input input =
            input_of(json_pack("{so}", "options", json_loads(cases[i][0], 0, NULL)));
        plan_options options;
        failure why;
        assert_false(plan_options_read(&options, &input, &why));
        assert_string_equal(why.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unknown_privacy_level_is_the_strictest),
        cmocka_unit_test(an_unknown_stage_may_have_read_rows),
        cmocka_unit_test(the_cause_decides_whether_the_schema_widens),
        cmocka_unit_test(a_wrong_option_is_told_what_it_may_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
