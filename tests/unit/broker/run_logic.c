#include "tests/unit/broker/run_steps.h"

static void a_lone_query_needs_no_check_and_no_repair(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin("{'db': 'd', 'sql': 'Q'}");
    assert_open(self, "query ");
    assert_view(self, "state", "'pending'");
    answer(self, STEP_QUERY, ERROR("invalid_sql"));
    assert_view(self, "state", "'failed'");
    assert_view(self, "error.kind", "'invalid_sql'");
}

static void blocks_wait_for_the_checks_and_then_for_their_inputs(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin("{'db': 'd', " PLAN(TWO_QUERIES_AND_PYTHON) "}");
    answer(self, STEP_CHECK, "{}");
    assert_open(self, "compile ");
    assert_view(self, "waiting_for", "'check'");
    answer(self, STEP_COMPILE, "{}");
    assert_open(self, "query query ");
    answer(self, STEP_QUERY, ROWS(1, "a"));
    assert_open(self, "query ");
    answer(self, STEP_QUERY, ROWS(1, "b"));
    assert_view(self, "waiting_for", "'python'");
    answer(self, STEP_PYTHON, ROWS(7, "p"));
    assert_view(self, "answer.row_count", "7");
}

static void a_failed_input_skips_its_reader_and_the_run_is_partial(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin("{'db': 'd', " PLAN(TWO_QUERIES_AND_PYTHON) "}");
    pass_checks(self);
    answer(self, STEP_QUERY, ERROR("execution_failed"));
    assert_view(self, "steps.2.state", "'skipped'");
    answer(self, STEP_QUERY, ROWS(1, "b"));
    assert_view(self, "state", "'partial'");
    assert_view(self, "answer", "null");
}

static void a_refused_check_executes_nothing_and_names_its_block(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin("{'db': 'd', " PLAN(TWO_QUERIES_AND_PYTHON) "}");
    answer(self, STEP_CHECK, "{'step': 'b', 'error': {'kind': 'invalid_sql', 'message': 'no'}}");
    assert_view(self, "state", "'failed'");
    assert_view(self, "steps.0.state", "'skipped'");
    assert_view(self, "steps.1.state", "'failed'");
}

static void plan_only_stops_after_the_check(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin(QUESTION(", 'plan_only': true, 'mode': 'accurate'"));
    answer(self, STEP_PLAN, PLANNED(QUERY("q", "Q")));
    answer(self, STEP_CHECK, "{}");
    assert_view(self, "state", "'success'");
    assert_view(self, "steps.0.state", "'pending'");
}

static void a_plan_past_the_budget_is_not_repaired(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin(QUESTION(""));
    answer(self, STEP_PLAN, PLANNED(QUERY("a", "A") "," QUERY("b", "B") "," QUERY("c", "C")));
    assert_view(self, "error.kind", "'budget_exceeded'");
    assert_view(self, "plan.blocks.2.id", "'c'");
}

static void a_repair_reuses_what_is_unchanged(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin(QUESTION(", 'caption': false"));
    answer(self, STEP_PLAN, PLANNED(TWO_QUERIES_AND_PYTHON));
    pass_checks(self);
    answer(self, STEP_QUERY, ROWS(1, "a"));
    answer(self, STEP_QUERY, ERROR("execution_failed"));
    assert_view(self, "waiting_for", "'repair'");
    assert_string_equal(run_first_open_step(self)->repair->block, "b");
    answer(self, STEP_REPAIR,
           PLANNED(QUERY("a", "A") "," QUERY("b", "C") "," PYTHON("x", "'a', 'b'")));
    pass_checks(self);
    assert_open(self, "query ");
    assert_view(self, "steps.0.reused", "true");
}

static void a_failed_repair_tells_both_errors(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin(QUESTION(""));
    answer(self, STEP_PLAN, "{'plan': {}}");
    assert_int_equal(run_first_open_step(self)->repair->stage, FAILED_IN_PLAN);
    answer(self, STEP_REPAIR, PLANNED(QUERY("q", "Q")));
    answer(self, STEP_QUERY, ERROR("invalid_sql"));
    json_auto_t *error = run_error(self);
    assert_string_equal(run_error_kind(self), KIND_REPAIR_FAILED);
    assert_non_null(strstr(field_text(error, "message"), "version"));
    assert_non_null(strstr(field_text(error, "message"), "because of invalid_sql"));
}

static void an_unreachable_source_is_not_repaired(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin(QUESTION(""));
    answer(self, STEP_PLAN, PLANNED(QUERY("q", "Q")));
    answer(self, STEP_QUERY, "{'error': {'kind': 'execution_failed', 'unreachable': true}}");
    assert_view(self, "error.kind", "'execution_failed'");
}

static void repairs_keep_to_their_number(void **state)
{
    (void)state;
    AUTO_RUN run *usual = begin(QUESTION(""));
    answer(usual, STEP_PLAN, PLANNED(QUERY("q", "first")));
    answer(usual, STEP_QUERY, ERROR("invalid_sql"));
    answer(usual, STEP_REPAIR, PLANNED(QUERY("q", "second")));
    answer(usual, STEP_QUERY, ERROR("invalid_sql"));
    assert_open(usual, "");
    assert_view(usual, "error.kind", "'repair_failed'");
    AUTO_RUN run *none = begin(QUESTION(", 'options': {'repairs': 0}"));
    answer(none, STEP_PLAN, PLANNED(QUERY("q", "first")));
    answer(none, STEP_QUERY, ERROR("invalid_sql"));
    assert_open(none, "");
    assert_view(none, "error.kind", "'invalid_sql'");
}

static void a_repair_that_is_no_better_leaves_the_empty_answer(void **state)
{
    (void)state;
    static const char *const results[] = {ERROR("invalid_sql"), ROWS(0, "none")};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        AUTO_RUN run *self = begin(QUESTION(", 'options': {'repair_empty': true}"));
        answer(self, STEP_PLAN, PLANNED(QUERY("q", "first")));
        answer(self, STEP_QUERY, ROWS(0, "none"));
        answer(self, STEP_REPAIR, PLANNED(QUERY("q", "second")));
        answer(self, STEP_QUERY, results[i]);
        assert_open(self, "");
        assert_view(self, "answer.sql", "'first'");
        assert_view(self, "answer.row_count", "0");
        assert_view(self, "warnings.0.kind", "'empty_result'");
    }
}

static void a_critique_leads_to_a_repair(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin(QUESTION(", 'options': {'critique': true}"));
    answer(self, STEP_PLAN, PLANNED(QUERY("q", "first")));
    answer(self, STEP_QUERY, ROWS(1, "x"));
    assert_view(self, "answer", "null");
    answer(self, STEP_CRITIQUE, "{'problem': 'wrong year'}");
    assert_string_equal(run_first_open_step(self)->repair->error->message, "wrong year");
    answer(self, STEP_REPAIR, PLANNED(QUERY("q", "second")));
    answer(self, STEP_QUERY, ROWS(1, "y"));
    answer(self, STEP_CRITIQUE, "{}");
    assert_view(self, "answer.sql", "'second'");
}

/* Each candidate's query is its number. `results` ends in NULL. */
static run *vote_on(const char *const *results)
{
    int count = 0;
    while (results[count])
        count++;
    AUTO_FREE char *request = text_format(QUESTION(", 'candidates': %d, 'caption': false"), count);
    run *self = begin(request);
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *planned = text_format(PLANNED(QUERY("q", "%d")), i);
        answer(self, STEP_PLAN, planned);
        answer(self, STEP_QUERY, results[i]);
    }
    return self;
}

static void the_earliest_of_the_largest_group_with_rows_wins_a_vote(void **state)
{
    (void)state;
    static const char *const cut =
        "{'outputs': [{'row_count': 2, 'truncated': true, 'digest': 'c'}]}";
    const struct {
        const char *results[5];
        const char *winner;
    } votes[] = {
        {{ROWS(1, "x"), ROWS(1, "y"), ROWS(1, "y")}, "'1'"},
        {{ROWS(1, "x"), ROWS(1, "y"), ROWS(1, "y"), ROWS(1, "x")}, "'0'"},
        {{ERROR("invalid_sql"), ERROR("invalid_sql"), ROWS(1, "y")}, "'2'"},
        {{ROWS(0, "none"), ROWS(0, "none"), ROWS(1, "y")}, "'2'"},
        {{ERROR("invalid_sql"), ROWS(0, "none")}, "'1'"},
        {{cut, cut, ROWS(1, "y")}, "'2'"},
    };
    for (size_t i = 0; i < COUNT_OF(votes); i++) {
        AUTO_RUN run *self = vote_on(votes[i].results);
        assert_open(self, "");
        assert_view(self, "usage.repairs", "0");
        assert_view(self, "answer.sql", votes[i].winner);
        assert_view(self, "answer.confidence_source", "'agreement'");
    }
}

static void little_agreement_is_a_warning(void **state)
{
    (void)state;
    AUTO_RUN run *self = vote_on((const char *[]){ROWS(1, "x"), ROWS(1, "y"), ROWS(1, "z"), NULL});
    assert_view(self, "answer.confidence", "0.33333333333333331");
    assert_view(self, "warnings.0.kind", "'low_confidence'");
    assert_view(self, "warnings.1", "null");
}

static void only_a_majority_that_declines_prevents_a_repair(void **state)
{
    (void)state;
    AUTO_RUN run *most = begin(QUESTION(", 'candidates': 3"));
    answer(most, STEP_PLAN, PLANNED(QUERY("q", "Q")));
    answer(most, STEP_QUERY, ERROR("invalid_sql"));
    answer(most, STEP_PLAN, ERROR("unanswerable"));
    answer(most, STEP_PLAN, ERROR("unanswerable"));
    assert_view(most, "error.kind", "'unanswerable'");
    assert_view(most, "usage.repairs", "0");

    AUTO_RUN run *one = begin(QUESTION(", 'candidates': 3"));
    answer(one, STEP_PLAN, ERROR("unanswerable"));
    answer(one, STEP_PLAN, ERROR("invalid_plan"));
    answer(one, STEP_PLAN, PLANNED(QUERY("q", "Q")));
    answer(one, STEP_QUERY, ERROR("invalid_sql"));
    answer(one, STEP_REPAIR, PLANNED(QUERY("q", "mended")));
    answer(one, STEP_QUERY, ROWS(1, "x"));
    assert_view(one, "answer.sql", "'mended'");
}

static run *captioning(void)
{
    run *self = begin(QUESTION(""));
    answer(self, STEP_PLAN, PLANNED(QUERY("q", "Q")));
    answer(self, STEP_QUERY, ROWS(1, "x"));
    assert_view(self, "waiting_for", "'caption'");
    assert_view(self, "answer.row_count", "1");
    return self;
}

static void nothing_that_befalls_a_caption_fails_the_run(void **state)
{
    (void)state;
    AUTO_RUN run *cancelled = captioning();
    stop(cancelled, KIND_CANCELLED);
    assert_view(cancelled, "state", "'success'");
    assert_view(cancelled, "warnings", "[]");
    AUTO_RUN run *late = captioning();
    stop(late, KIND_EXECUTION_TIMEOUT);
    assert_view(late, "state", "'success'");
    assert_view(late, "warnings.0.kind", "'no_caption'");
    AUTO_RUN run *refused = captioning();
    answer(refused, STEP_CAPTION, ERROR("provider_error"));
    assert_view(refused, "warnings.0.message", "'there is no caption: because of provider_error'");
}

static void cancelling_fails_the_open_steps_and_skips_the_rest(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin("{'db': 'd', " PLAN(TWO_QUERIES_AND_PYTHON) "}");
    pass_checks(self);
    answer(self, STEP_QUERY, ROWS(1, "a"));
    stop(self, KIND_CANCELLED);
    assert_view(self, "state", "'failed'");
    assert_view(self, "steps.1.error.kind", "'cancelled'");
    assert_view(self, "steps.2.state", "'skipped'");
}

static void a_dead_letter_reopens_at_the_lost_step(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin("{'db': 'd', " PLAN(TWO_QUERIES_AND_PYTHON) "}");
    pass_checks(self);
    answer(self, STEP_QUERY, ROWS(1, "a"));
    answer(self, STEP_QUERY, ERROR("worker_lost"));
    run_reopen(self);
    run_advance(self, NOW);
    assert_open(self, "query ");
    answer(self, STEP_QUERY, ROWS(1, "b"));
    assert_open(self, "python ");
}

static void a_restart_repeats_only_what_was_not_stored(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin("{'db': 'd', " PLAN(TWO_QUERIES_AND_PYTHON) "}");
    pass_checks(self);
    answer(self, STEP_QUERY, ROWS(1, "a"));
    answer(self, STEP_QUERY, "{'outputs': [{'unstored': true}]}");
    run_recover(self);
    run_advance(self, NOW);
    assert_open(self, "query ");
    assert_view(self, "steps.0.state", "'success'");
}

static void limits_keep_to_their_ceilings(void **state)
{
    (void)state;
    AUTO_RUN run *self =
        begin(QUESTION(", 'row_cap': 99999, 'timeout': 0.5, 'options': {'repairs': 'two'}"));
    assert_int_equal(self->limits.row_cap, config.max_row_cap);
    assert_int_equal(self->limits.timeout, SECOND / 2);
    assert_int_equal(self->limits.repairs, config.repairs);
    failure why;
    json_auto_t *options = parse("{'repairs': 4}");
    assert_false(run_fits_budget(&(run_request){.options = options}, &config, &why));
    assert_false(run_fits_budget(&(run_request){.candidates = 10}, &config, &why));
}

static void unknown_fields_warn_and_the_run_goes_on(void **state)
{
    (void)state;
    AUTO_RUN run *self = begin("{'db_id': 'd', 'rowcap': 1, 'options': {'sampels': true}, "
                               "'plan': {'version': '1', 'title': 't', 'blocks': "
                               "[{'type': 'sql', 'id': 'q', 'sql': 'Q', 'output_vars': 'v'}]}}");
    answer(self, STEP_QUERY, ROWS(1, "x"));
    assert_view(self, "state", "'success'");
    static const char *const named[] = {"\"row_cap\"?", "\"samples\"?", "title", "\"output_var\"?"};
    assert_int_equal(json_array_size(self->warnings), COUNT_OF(named));
    for (size_t i = 0; i < COUNT_OF(named); i++)
        assert_non_null(strstr(field_text(json_array_get(self->warnings, i), "message"), named[i]));
    assert_view(self, "warnings.3.kind", "'unknown_field'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_query_needs_no_check_and_no_repair),
        cmocka_unit_test(blocks_wait_for_the_checks_and_then_for_their_inputs),
        cmocka_unit_test(a_failed_input_skips_its_reader_and_the_run_is_partial),
        cmocka_unit_test(a_refused_check_executes_nothing_and_names_its_block),
        cmocka_unit_test(plan_only_stops_after_the_check),
        cmocka_unit_test(a_plan_past_the_budget_is_not_repaired),
        cmocka_unit_test(a_repair_reuses_what_is_unchanged),
        cmocka_unit_test(a_failed_repair_tells_both_errors),
        cmocka_unit_test(an_unreachable_source_is_not_repaired),
        cmocka_unit_test(repairs_keep_to_their_number),
        cmocka_unit_test(a_repair_that_is_no_better_leaves_the_empty_answer),
        cmocka_unit_test(a_critique_leads_to_a_repair),
        cmocka_unit_test(the_earliest_of_the_largest_group_with_rows_wins_a_vote),
        cmocka_unit_test(little_agreement_is_a_warning),
        cmocka_unit_test(only_a_majority_that_declines_prevents_a_repair),
        cmocka_unit_test(nothing_that_befalls_a_caption_fails_the_run),
        cmocka_unit_test(cancelling_fails_the_open_steps_and_skips_the_rest),
        cmocka_unit_test(a_dead_letter_reopens_at_the_lost_step),
        cmocka_unit_test(a_restart_repeats_only_what_was_not_stored),
        cmocka_unit_test(limits_keep_to_their_ceilings),
        cmocka_unit_test(unknown_fields_warn_and_the_run_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
