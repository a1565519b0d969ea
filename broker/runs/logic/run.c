#include "broker/runs/logic/run.h"
#include "broker/runs/logic/probes.h"
#include "common/text.h"
#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *const state_names[] = {"blocked", "ready",   "running", "success",
                                          "failed",  "skipped", NULL};

static const shape_field input_fields[] = {
    {"step", AS_INTEGER(step_input, step)},
    {"output", AS_INTEGER(step_input, output)},
};
static const shape input_shape = {SHAPE_OF(step_input, input_fields)};

static const shape_field step_fields[] = {
    {"kind", AS_CHOICE(step, kind, step_kind_names)},
    {"candidate", AS_INTEGER(step, candidate)},
    {"block", AS_INTEGER(step, block)},
    {"source", AS_CHARS(step, source_id)},
    {"inputs", AS_STRUCTS(step, inputs, input_shape)},
    {"repair", AS_OPTIONAL(step, repair, repair_brief_shape)},
    {"sql", AS_TEXT(step, sql)},
    {"state", AS_CHOICE(step, state, state_names)},
    {"result", AS_OPTIONAL(step, result, step_result_shape)},
    {"losses", AS_INTEGER(step, losses)},
    {"reused", AS_FLAG(step, reused)},
    {"forgotten", AS_FLAG(step, forgotten)},
};
static const shape step_shape = {SHAPE_OF(step, step_fields)};

static const shape_field run_fields[] = {
    {"v", AS_INTEGER(run, format)},
    {"id", AS_CHARS(run, id)},
    {"tenant", AS_CHARS(run, tenant)},
    {"user", AS_CHARS(run, user)},
    {"source", AS_CHARS(run, source_id)},
    {"others", AS_STRUCTS(run, others, other_source_shape)},
    {"signed_in", AS_FLAG(run, asker.is_signed_in)},
    {"admin", AS_FLAG(run, asker.admin)},
    {"groups", AS_JSON(run, asker.groups)},
    {"attributes", AS_OBJECT(run, asker.attributes)},
    {"key", AS_CHARS(run, asker.key_hash.hex)},
    {"narrowed", AS_FLAG(run, asker.is_narrowed)},
    {"accesses", AS_STRUCTS(run, accesses, source_access_shape)},
    {"request", AS_STRUCT(run, request, run_request_shape)},
    {"warnings", AS_JSON(run, warnings)},
    {"history", AS_JSON(run, history)},
    {"timezone", AS_TEXT(run, timezone)},
    {"cached", AS_TEXTS(run, cached)},
    {"row_cap", AS_INTEGER(run, limits.row_cap)},
    {"timeout_us", AS_INTEGER(run, limits.timeout)},
    {"voters", AS_INTEGER(run, limits.voters), .fallback = 1},
    {"repairs", AS_INTEGER(run, limits.repairs)},
    {"repair_empty", AS_FLAG(run, limits.repair_empty)},
    {"critique", AS_FLAG(run, limits.critique)},
    {"mend", AS_FLAG(run, limits.mend)},
    {"doubts", AS_FLAG(run, limits.doubts)},
    {"probes", AS_INTEGER(run, limits.probes)},
    {"created_us", AS_INTEGER(run, created)},
    {"deadline_us", AS_INTEGER(run, deadline)},
    {"finished_us", AS_INTEGER(run, finished)},
    {"tokens", AS_INTEGER(run, tokens)},
    {"kept_bytes", AS_INTEGER(run, kept_bytes)},
    {"started", AS_FLAG(run, started)},
    {"stop", AS_FAILURE(run, stop)},
    {"steps", AS_STRUCTS(run, steps, step_shape)},
};
const shape run_shape = {SHAPE_OF(run, run_fields)};

request_options run_options(const run_request *request, const broker_config *config)
{
    request_options options = {.repairs = config->repairs,
                               .repair_empty = config->repair_empty,
                               .critique = config->critique,
                               .mend = config->mend,
                               .doubts = config->doubts,
                               .probes = PROBE_ROUNDS_USUAL};
    request_options_apply(&options, request->options);
    return options;
}

bool run_fits_budget(const run_request *request, const broker_config *config, failure *why)
{
    if (request->candidates > config->max_candidates)
        return fail(why, KIND_BUDGET_EXCEEDED,
                    "a run has at most %" PRId64 " candidates (ASKQ_MAX_CANDIDATES)",
                    config->max_candidates);
    request_options asked = {0};
    request_options_apply(&asked, request->options);
    if (asked.repairs > config->max_repairs)
        return fail(why, KIND_BUDGET_EXCEEDED,
                    "a run has at most %" PRId64 " repairs (ASKQ_MAX_REPAIRS)",
                    config->max_repairs);
    if (asked.probes > PROBE_ROUNDS_MAX)
        return fail(why, KIND_BUDGET_EXCEEDED, "a run has at most %d rounds of probes",
                    PROBE_ROUNDS_MAX);
    return true;
}

/* A request may raise a default up to the ceiling, and the default itself always applies. */
static int64_t within_ceiling(double wanted, int64_t usual, int64_t ceiling)
{
    return wanted > 0 ? (int64_t)fmin(wanted, fmax((double)usual, (double)ceiling)) : usual;
}

static run_limits limits_for(const run_request *request, const broker_config *config)
{
    run_limits limits = {
        .row_cap = within_ceiling((double)request->row_cap, config->row_cap, config->max_row_cap),
        .timeout = within_ceiling(request->timeout * SECOND, config->timeout, config->max_timeout),
        .voters = 1,
    };
    request_options options = run_options(request, config);
    limits.doubts = options.doubts;
    if (!request->question)
        return limits;
    limits.mend = options.mend;
    limits.probes = options.probes;
    limits.repairs = options.repairs;
    limits.repair_empty = options.repair_empty;
    limits.critique = options.critique;
    if (!request->plan_only && request->candidates)
        limits.voters = request->candidates;
    else if (!request->plan_only && request->mode == MODE_ACCURATE)
        limits.voters = config->candidates;
    return limits;
}

void run_set_deadline(run *self, const broker_config *config, int64_t now)
{
    static const int64_t week = SECOND * 3600 * 24 * 7;
    self->deadline = now + within_ceiling(self->request.deadline * SECOND, config->deadline, week);
}

run_plan *run_read_plan(const run *self, const step_result *planned, json_t *warnings, failure *why)
{
    if (self->request.sql)
        return plan_of_query(self->request.sql);
    if (self->request.plan)
        return plan_decode(self->request.plan, warnings, why);
    return plan_decode(planned ? planned->plan : NULL, NULL, why);
}

static bool check_block_counts(const run_plan *plan, const broker_config *config, failure *why)
{
    if ((int64_t)plan_count_of(plan, BLOCK_QUERY) > config->max_sql_blocks)
        return fail(why, KIND_BUDGET_EXCEEDED,
                    "a plan has at most %" PRId64 " queries (ASKQ_MAX_SQL_BLOCKS)",
                    config->max_sql_blocks);
    if ((int64_t)plan_count_of(plan, BLOCK_PYTHON) > config->max_python_blocks)
        return fail(why, KIND_BUDGET_EXCEEDED,
                    "a plan has at most %" PRId64 " Python blocks (ASKQ_MAX_PYTHON_BLOCKS)",
                    config->max_python_blocks);
    return true;
}

/* `result` is NULL when the request itself gives the plan. */
static void end_planning(run *self, step *planning, step_result *result, json_t *warnings,
                         const broker_config *config)
{
    failure why;
    run_plan *plan = run_read_plan(self, result, warnings, &why);
    if (plan && check_block_counts(plan, config, &why) &&
        others_cover(&self->others, self->request.db, plan, &why)) {
        step_move(self, planning, STEP_SUCCESS, result);
        run_adopt_plan(self, planning->candidate, plan);
        return;
    }
    plan_destroy(&plan);
    if (result)
        result->error = failure_copy(&why);
    step_move(self, planning, STEP_FAILED, result ? result : step_result_of_failure(&why));
}

static void end_with_probes(run *self, step *planning, step_result *result)
{
    failure why;
    if (candidate_probe_rounds_left(self, planning->candidate) == 0) {
        fail(&why, KIND_INVALID_PLAN, "no probes are left, so the reply must be a query or a plan");
        result->error = failure_copy(&why);
    } else if (result->probes.count > PROBES_PER_ROUND_MAX) {
        fail(&why, KIND_INVALID_PLAN, "a round has at most %d probes", PROBES_PER_ROUND_MAX);
        result->error = failure_copy(&why);
    }
    step_move(self, planning, result->error ? STEP_FAILED : STEP_SUCCESS, result);
    if (!result->error)
        run_add_probes(self, planning->candidate, &result->probes);
}

void run_take_result(run *self, int64_t number, step_result *result, const broker_config *config)
{
    step *done = run_step(self, number);
    assert(step_is_open(done));
    bool is_planning = self->candidates.items[done->candidate].planning == number;
    if (result->error)
        step_move(self, done, STEP_FAILED, result);
    else if (is_planning && result->probes.count > 0)
        end_with_probes(self, done, result);
    else if (is_planning)
        end_planning(self, done, result, NULL, config);
    else
        step_move(self, done, STEP_SUCCESS, result);
}

run *run_new(run_request *request, json_t *warnings, const broker_config *config, int64_t now)
{
    return run_new_across(request, &(other_sources){0}, warnings, config, now);
}

run *run_new_across(run_request *request, other_sources *others, json_t *warnings,
                    const broker_config *config, int64_t now)
{
    run *self = NEW(run);
    self->others = *others;
    *others = (other_sources){0};
    self->format = RUN_FORMAT;
    self->request = *request;
    *request = (run_request){0};
    self->limits = limits_for(&self->request, config);
    if (self->others.count > 0)
        self->limits.probes = 0; /* a probe names no source */
    self->created = now;
    run_set_deadline(self, config, now);
    for (int64_t i = 0; i < self->limits.voters; i++) {
        int64_t planning = run_add_candidate(self, NULL);
        step_move(self, run_step(self, planning), STEP_READY, NULL);
    }
    if (!self->request.question)
        end_planning(self, run_step(self, 0), NULL, warnings, config);
    if (json_array_size(warnings) > 0)
        self->warnings = json_incref(warnings);
    return self;
}

void run_destroy(run **self)
{
    run *ended = *self;
    if (!ended)
        return;
    for (size_t i = 0; i < ended->candidates.count; i++)
        plan_destroy(&ended->candidates.items[i].plan);
    free(ended->candidates.items);
    shape_release(&run_shape, ended);
    free(ended);
    *self = NULL;
}
