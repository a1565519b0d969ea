/* What a run does with mends, doubts and probes. */
#include "tests/unit/broker/run_steps.h"

#define CAREFUL(more)                                                                              \
    QUESTION(", 'caption': false, 'options': {'doubts': true, 'mend': true" more "}")
#define DOUBT(cause) "'doubts': [{'cause': '" cause "', 'message': 'about " cause "'}]"
#define ONE_ROW(columns, more) "{'outputs': [{'row_count': 1, 'columns': [" columns "]}]" more "}"
#define PROBES "{'probes': ['P1', 'P2']}"
#define SEEN "{'preview': {'columns': ['c'], 'rows': [[1]]}}"

static void a_repair_that_changes_a_filter_says_so(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin(CAREFUL(""));
    answer(self, STEP_PLAN, PLANNED(QUERY("a", "A")));
    answer(self, STEP_QUERY, ONE_ROW("'n'", "," DOUBT("no_such_value")));
    answer(self, STEP_REPAIR, PLANNED(QUERY("a", "B")));
    answer(self, STEP_QUERY, ONE_ROW("'n'", ""));
    assert_view(self, "answer.sql", "'B'");
    assert_view(self, "warnings.0.kind", "'repaired'");
}

static void what_no_query_could_put_right_is_not_repaired(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin(CAREFUL(""));
    answer(self, STEP_PLAN, PLANNED(QUERY("a", "A")));
    answer(self, STEP_QUERY, ONE_ROW("'n'", "," DOUBT("row_security")));
    assert_view(self, "state", "'success'");
    assert_view(self, "warnings.0.cause", "'row_security'");
}

static void a_repair_that_drops_the_python_is_doubted(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin(CAREFUL(", 'repairs': 2"));
    answer(self, STEP_PLAN, PLANNED(QUERY("a", "A") "," PYTHON("x", "'a'")));
    pass_checks(self);
    answer(self, STEP_QUERY, ROWS(9, "a"));
    answer(self, STEP_PYTHON, ERROR("sandbox_failed"));
    answer(self, STEP_REPAIR, PLANNED(QUERY("a", "B")));
    answer(self, STEP_QUERY, ROWS(9, "b"));
    answer(self, STEP_REPAIR, PLANNED(QUERY("a", "B")));
    assert_view(self, "state", "'success'");
    assert_view(self, "warnings.0.cause", "'part_dropped'");
}

static void assert_dropped_part_after(const char *repaired, const char *cause)
{
    AUTO_RUN run *self = begin(CAREFUL(""));
    answer(self, STEP_PLAN, "{" PLAN(QUERY("a", "A")) "," DOUBT("part_dropped") "}");
    answer(self, STEP_QUERY, ONE_ROW("'n'", ""));
    answer(self, STEP_REPAIR, PLANNED(QUERY("a", "B")));
    answer(self, STEP_QUERY, repaired);
    assert_view(self, "warnings.0.cause", cause);
}

static void a_dropped_query_is_made_good_only_by_a_larger_answer(void **state)
{
    (void)state;
    assert_dropped_part_after(ONE_ROW("'m'", ""), "'part_dropped'");
    assert_dropped_part_after(ONE_ROW("'m', 'n'", ""), "null");
}

static void a_check_s_mend_is_what_runs_and_not_what_is_repaired(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin(CAREFUL(""));
    answer(self, STEP_PLAN, PLANNED(QUERY("a", "A") "," QUERY("b", "B")));
    answer(self, STEP_CHECK, "{'mends': [{'step': 'b', 'sql': 'B2'}]}");
    assert_view(self, "plan.blocks.0.sql", "'A'");
    assert_view(self, "plan.blocks.1.sql", "'B2'");
    answer(self, STEP_QUERY, ROWS(1, "a"));
    answer(self, STEP_QUERY, ERROR("execution_failed"));
    const json_t *told = candidate_repair(self, run_last_candidate(self))->plan;
    assert_string_equal(field_text(plan_block(told, 1), "sql"), "B");
}

static void each_voter_waits_for_its_own_probes(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin(QUESTION(", 'candidates': 2, 'options': {'probes': 1}"));
    answer(self, STEP_PLAN, PROBES);
    answer(self, STEP_PLAN, PLANNED(QUERY("a", "A")));
    assert_open(self, "probe probe query ");
    answer(self, STEP_PROBE, SEEN);
    answer(self, STEP_PROBE, ERROR("invalid_sql"));
    assert_open(self, "plan query ");
    assert_view(self, "probes.0.rows", "[[1]]");
    answer(self, STEP_PLAN, PROBES);
    assert_view(self, "candidates.0.error.kind", "'invalid_plan'");
}

static void a_run_that_is_stopped_among_its_probes_says_why(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin(QUESTION(""));
    answer(self, STEP_PLAN, PROBES);
    stop(self, KIND_EXECUTION_TIMEOUT);
    assert_view(self, "error.kind", "'execution_timeout'");
    assert_survives_storing(self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repair_that_changes_a_filter_says_so),
        cmocka_unit_test(what_no_query_could_put_right_is_not_repaired),
        cmocka_unit_test(a_repair_that_drops_the_python_is_doubted),
        cmocka_unit_test(a_dropped_query_is_made_good_only_by_a_larger_answer),
        cmocka_unit_test(a_check_s_mend_is_what_runs_and_not_what_is_repaired),
        cmocka_unit_test(each_voter_waits_for_its_own_probes),
        cmocka_unit_test(a_run_that_is_stopped_among_its_probes_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
