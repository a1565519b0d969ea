#include "broker/run/run.h"
#include "broker/run/outcome.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/plan.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *run_question(const run *self)
{
    return field_text(self->request, "question");
}

json_t *run_requested_plan(const run *self)
{
    const char *sql = field_text(self->request, "sql");
    return sql ? plan_from_query(sql) : json_incref(field(self->request, "plan"));
}

candidate *run_add_candidate(run *self, json_t *repair)
{
    self->candidates =
        memory_resize(self->candidates, self->candidate_count + 1, sizeof(candidate));
    candidate *added = &self->candidates[self->candidate_count++];
    *added = (candidate){.repair = json_incref(repair), .item_count = WORK_STEPS};
    added->items = memory_new(added->item_count, sizeof(work));
    return added;
}

void candidate_set_plan(candidate *self, json_t *plan)
{
    self->plan = json_incref(plan);
    self->item_count = WORK_STEPS + plan_block_count(plan);
    self->items = memory_resize(self->items, self->item_count, sizeof(work));
    memset(&self->items[WORK_STEPS], 0, plan_block_count(plan) * sizeof(work));
}

static bool check_block_counts(const json_t *plan, const broker_config *config, failure *why)
{
    int64_t queries = 0;
    for (size_t i = 0; i < plan_block_count(plan); i++)
        queries += block_is_query(plan_block(plan, i));
    if (queries > config->max_sql_blocks)
        return fail(why, KIND_BUDGET_EXCEEDED,
                    "a plan has at most %" PRId64 " queries (ASKQ_MAX_SQL_BLOCKS)",
                    config->max_sql_blocks);
    if ((int64_t)plan_block_count(plan) - queries > config->max_python_blocks)
        return fail(why, KIND_BUDGET_EXCEEDED,
                    "a plan has at most %" PRId64 " Python blocks (ASKQ_MAX_PYTHON_BLOCKS)",
                    config->max_python_blocks);
    return true;
}

static void fail_work(work *item, json_t *error)
{
    item->state = WORK_FAILED;
    item->running = false;
    if (!item->result)
        item->result = json_object();
    field_set(item->result, "error", error);
}

static void accept_plan(candidate *self, json_t *plan, const broker_config *config)
{
    failure why;
    if (plan_check(plan, &why) && check_block_counts(plan, config, &why)) {
        self->items[WORK_PLAN].state = WORK_SUCCESS;
        candidate_set_plan(self, plan);
        return;
    }
    json_auto_t *error = failure_to_json(&why);
    fail_work(&self->items[WORK_PLAN], error);
}

/* A request may raise a default up to the ceiling, and the default itself always applies. */
static int64_t within_ceiling(double wanted, int64_t usual, int64_t ceiling)
{
    return (int64_t)fmin(wanted, fmax((double)usual, (double)ceiling));
}

static run_limits limits_for(const json_t *request, const broker_config *config)
{
    double timeout_s = field_number(request, "timeout", (double)config->timeout / SECOND);
    double row_cap = field_number(request, "row_cap", (double)config->row_cap);
    run_limits limits = {
        .row_cap = within_ceiling(row_cap, config->row_cap, config->max_row_cap),
        .timeout = within_ceiling(timeout_s * SECOND, config->timeout, config->max_timeout),
        .candidates = 1,
    };
    if (!field(request, "question"))
        return limits;
    limits.repairs = field_integer(field(request, "options"), "repairs", config->repairs);
    bool accurate = text_equal(field_text(request, "mode"), "accurate");
    if (!field_flag(request, "plan_only"))
        limits.candidates = field_integer(request, "candidates", accurate ? config->candidates : 1);
    return limits;
}

void run_set_deadline(run *self, const broker_config *config, int64_t now)
{
    static const int64_t week = SECOND * 3600 * 24 * 7;
    double wanted_s = field_number(self->request, "deadline", (double)config->deadline / SECOND);
    self->deadline = now + within_ceiling(wanted_s * SECOND, config->deadline, week);
}

run *run_new(json_t *request, const broker_config *config, int64_t now)
{
    run *self = NEW(run);
    self->request = json_incref(request);
    self->limits = limits_for(request, config);
    self->created = now;
    run_set_deadline(self, config, now);
    for (int64_t i = 0; i < self->limits.candidates; i++)
        run_add_candidate(self, NULL);
    json_auto_t *plan = run_requested_plan(self);
    if (plan)
        accept_plan(&self->candidates[0], plan, config);
    return self;
}

void run_destroy(run **self)
{
    run *ended = *self;
    if (!ended)
        return;
    for (size_t i = 0; i < ended->candidate_count; i++) {
        candidate *each = &ended->candidates[i];
        for (size_t item = 0; item < each->item_count; item++)
            json_decref(each->items[item].result);
        free(each->items);
        json_decref(each->plan);
        json_decref(each->repair);
    }
    free(ended->candidates);
    free(ended->tenant);
    free(ended->user);
    free(ended->source_id);
    json_decref(ended->request);
    json_decref(ended->history);
    json_decref(ended->cached);
    json_decref(ended->stop);
    free(ended);
    *self = NULL;
}

void run_record_result(run *self, size_t candidate_index, size_t item, json_t *result,
                       const broker_config *config)
{
    candidate *owner = &self->candidates[candidate_index];
    work *done = &owner->items[item];
    json_decref(done->result);
    done->result = json_incref(result);
    done->running = false;
    done->state = field(result, "error") ? WORK_FAILED : WORK_SUCCESS;
    if (item == WORK_PLAN && done->state == WORK_SUCCESS)
        accept_plan(owner, field(result, "plan"), config);
}

void run_stop(run *self, json_t *error)
{
    candidate *answered = run_captioning(self);
    if (answered) {
        if (text_equal(field_text(error, "kind"), KIND_CANCELLED))
            answered->items[WORK_CAPTION].state = WORK_SKIPPED;
        else
            fail_work(&answered->items[WORK_CAPTION], error);
        json_decref(error);
        return;
    }
    json_decref(self->stop);
    self->stop = error;
    for (size_t i = 0; i < self->candidate_count; i++) {
        candidate *each = &self->candidates[i];
        for (size_t item = 0; item < each->item_count; item++) {
            if (each->items[item].state == WORK_WANTED)
                fail_work(&each->items[item], error);
        }
    }
}

void run_reopen(run *self)
{
    self->finished = 0;
    json_decref(self->stop);
    self->stop = NULL;
    for (size_t i = 0; i < self->candidate_count; i++) {
        candidate *each = &self->candidates[i];
        for (work *item = each->items; item < each->items + each->item_count; item++) {
            const char *kind = field_text(field(item->result, "error"), "kind");
            if (item->state == WORK_SKIPPED || text_equal(kind, KIND_WORKER_LOST)) {
                json_decref(item->result);
                *item = (work){0};
            }
        }
    }
}

static bool has_unstored_output(const work *step)
{
    size_t index;
    json_t *header;
    json_array_foreach (field(step->result, "outputs"), index, header) {
        if (field_flag(header, "unstored"))
            return true;
    }
    return false;
}

void run_forget_unstored(run *self)
{
    for (candidate *each = self->candidates; each < self->candidates + self->candidate_count;
         each++) {
        bool later_step_remains = false;
        for (work *step = each->items + each->item_count - 1; step >= each->items + WORK_STEPS;
             step--) {
            bool is_lost = step->state == WORK_SUCCESS && has_unstored_output(step);
            if (is_lost && later_step_remains) {
                json_decref(step->result);
                *step = (work){.losses = step->losses};
            } else if (is_lost) {
                field_set_flag(step->result, "forgotten", true);
            } else if (step->state == WORK_WANTED) {
                step->state = WORK_IDLE; /* until its inputs are known to be there */
            }
            later_step_remains |= step->state == WORK_IDLE;
        }
    }
}
