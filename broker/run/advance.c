/* Moves a run forward: plan, check, execute, then repair or answer. */
#include "broker/run/outcome.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/plan.h"

static bool is_settled(const work *item)
{
    return item->state != WORK_IDLE && item->state != WORK_WANTED;
}

/* Asks for the item if need be, and tells whether it is over. */
static bool settle(work *item)
{
    if (item->state == WORK_IDLE)
        item->state = WORK_WANTED;
    return is_settled(item);
}

static void skip_unsettled(candidate *self)
{
    for (size_t item = 0; item < self->item_count; item++) {
        if (!is_settled(&self->items[item]) && item != WORK_CRITIQUE && item != WORK_CAPTION)
            self->items[item].state = WORK_SKIPPED;
    }
}

static bool has_block(const json_t *plan, bool query)
{
    for (size_t i = 0; i < plan_block_count(plan); i++) {
        if (block_is_query(plan_block(plan, i)) == query)
            return true;
    }
    return false;
}

/* A lone query is checked by the task that executes it. */
static bool advance_checks(candidate *self, bool plan_only)
{
    bool settled = true;
    if (has_block(self->plan, true) && (plan_only || plan_block_count(self->plan) > 1))
        settled &= settle(&self->items[WORK_CHECK]);
    if (has_block(self->plan, false))
        settled &= settle(&self->items[WORK_COMPILE]);
    return settled;
}

static bool same_field(const json_t *left, const json_t *right, const char *name)
{
    return field(left, name) == field(right, name) ||
           json_equal(field(left, name), field(right, name));
}

/* Whether two blocks would be sent the same task. A block's place in its plan decides its row cap,
 * so that counts too. */
static bool same_step(const json_t *plan, size_t index, const json_t *other_plan,
                      size_t other_index)
{
    const json_t *block = plan_block(plan, index);
    const json_t *other = plan_block(other_plan, other_index);
    bool same_place =
        (index + 1 == plan_block_count(plan)) ==
            (other_index + 1 == plan_block_count(other_plan)) &&
        plan_block_is_read(plan, index) == plan_block_is_read(other_plan, other_index);
    if (!same_field(block, other, "type") || !same_place)
        return false;
    if (block_is_query(block))
        return same_field(block, other, "sql");
    return same_field(block, other, "code") && same_field(block, other, "inputs") &&
           same_field(block, other, "outputs");
}

static bool same_inputs(const candidate *self, size_t index, const candidate *other,
                        size_t other_index)
{
    size_t position;
    json_t *name;
    json_array_foreach (block_inputs(plan_block(self->plan, index)), position, name) {
        if (!text_equal(
                field_text(candidate_input(self, index, json_string_value(name)), "blob"),
                field_text(candidate_input(other, other_index, json_string_value(name)), "blob")))
            return false;
    }
    return true;
}

/* A repair takes over what an earlier candidate has already computed. */
static bool reuse_step(const run *self, candidate *repair, size_t index)
{
    for (const candidate *earlier = self->candidates; earlier < repair; earlier++) {
        for (size_t other = 0; other < plan_block_count(earlier->plan); other++) {
            const work *done = &earlier->items[WORK_STEPS + other];
            if (done->state != WORK_SUCCESS || field_flag(done->result, "forgotten") ||
                !same_step(repair->plan, index, earlier->plan, other) ||
                !same_inputs(repair, index, earlier, other))
                continue;
            work *reused = &repair->items[WORK_STEPS + index];
            json_decref(reused->result);
            *reused = (work){.state = WORK_SUCCESS, .result = json_copy(done->result)};
            field_set_flag(reused->result, "reused", true);
            return true;
        }
    }
    return false;
}

/* WORK_WANTED once all inputs are there, WORK_SKIPPED if one will never be, and else WORK_IDLE. */
static work_state readiness(const candidate *self, size_t index)
{
    work_state ready = WORK_WANTED;
    size_t position;
    json_t *name;
    json_array_foreach (block_inputs(plan_block(self->plan, index)), position, name) {
        plan_origin origin;
        plan_find_origin(self->plan, index, json_string_value(name), &origin);
        const work *producer = &self->items[WORK_STEPS + origin.block];
        if (!is_settled(producer))
            ready = WORK_IDLE;
        else if (producer->state != WORK_SUCCESS)
            return WORK_SKIPPED;
    }
    return ready;
}

static bool advance_steps(const run *self, candidate *current)
{
    bool settled = true;
    for (size_t index = 0; index < plan_block_count(current->plan); index++) {
        work *step = &current->items[WORK_STEPS + index];
        if (step->state == WORK_IDLE) {
            step->state = readiness(current, index);
            if (step->state == WORK_WANTED && current->repair)
                reuse_step(self, current, index);
        }
        settled &= is_settled(step);
    }
    return settled;
}

/* Tells whether the candidate has come to its end. */
static bool advance_candidate(const run *self, candidate *current)
{
    const work *failed = candidate_failure(current);
    bool failed_early = failed && failed < &current->items[WORK_STEPS];
    if (self->stop || failed_early) {
        skip_unsettled(current);
        return true;
    }
    bool plan_only = field_flag(self->request, "plan_only");
    if (!settle(&current->items[WORK_PLAN]) || !advance_checks(current, plan_only))
        return false;
    return plan_only || advance_steps(self, current);
}

static json_t *repair_of(const candidate *subject, const char *cause)
{
    static const char *const from_planner[] = {"plan", "reply", NULL};
    json_t *repair = json_pack("{ssss}", "cause", cause, "stage", "execute");
    fields_copy(repair, subject->items[WORK_PLAN].result, from_planner);
    return repair;
}

static json_t *repair_of_failure(const candidate *subject)
{
    static const char *const from_worker[] = {"error", "step", "stdout", NULL};
    const work *failed = candidate_failure(subject);
    if (!failed || !error_is_repairable(field(failed->result, "error")) ||
        field_flag(failed->result, "unreachable"))
        return NULL;
    json_t *repair = repair_of(subject, "error");
    fields_copy(repair, failed->result, from_worker);
    size_t item = (size_t)(failed - subject->items);
    if (item >= WORK_STEPS)
        field_set(repair, "step", field(plan_block(subject->plan, item - WORK_STEPS), "id"));
    else
        field_set_text(repair, "stage", item == WORK_PLAN ? "plan" : "check");
    return repair;
}

static json_t *repair_after_failure(const run *self, const candidate *chosen)
{
    const candidate *last = &self->candidates[self->candidate_count - 1];
    if (last->repair)
        return repair_of_failure(last);
    if (chosen == run_declining_majority(self))
        return NULL;
    json_t *repair = repair_of_failure(chosen);
    for (size_t i = 0; !repair && i < self->candidate_count; i++)
        repair = repair_of_failure(&self->candidates[i]);
    return repair;
}

static bool option_is_on(const run *self, const char *name, bool usually)
{
    return field_flag_or(field(self->request, "options"), name, usually);
}

static json_t *needed_repair(const run *self, const candidate *chosen, const broker_config *config)
{
    json_t *repair = NULL;
    switch (candidate_rank(chosen)) {
    case RANK_FAILED:
    case RANK_PARTIAL:
        return repair_after_failure(self, chosen);
    case RANK_EMPTY:
        if (!option_is_on(self, "repair_empty", config->repair_empty))
            return NULL;
        repair = repair_of(chosen, "empty");
        json_object_set_new(repair, "error", notice_new("empty_result", "the answer has no rows"));
        break;
    case RANK_CRITICISED:
        repair = repair_of(chosen, "critique");
        json_object_set_new(
            repair, "error",
            notice_new("critique", "%s",
                       field_text_or(chosen->items[WORK_CRITIQUE].result, "problem", "")));
        break;
    case RANK_GOOD:
        break;
    }
    return repair;
}

static bool has_rows(const candidate *self)
{
    return candidate_answer(self) && candidate_rank(self) > RANK_EMPTY;
}

/* With every candidate at its end: tells whether the run is too. */
static bool conclude(run *self, const broker_config *config)
{
    candidate *chosen = &self->candidates[run_choose(self).chosen];
    bool may_critique =
        self->limits.repairs > 0 && option_is_on(self, "critique", config->critique);
    if (may_critique && has_rows(chosen) && !settle(&chosen->items[WORK_CRITIQUE]))
        return false;

    bool may_repair =
        (int64_t)self->candidate_count - self->limits.candidates < self->limits.repairs;
    json_auto_t *repair = may_repair ? needed_repair(self, chosen, config) : NULL;
    if (repair)
        return settle(&run_add_candidate(self, repair)->items[WORK_PLAN]);

    bool wants_caption = has_rows(chosen) && field_flag_or(self->request, "caption", true);
    return !wants_caption || settle(&chosen->items[WORK_CAPTION]);
}

void run_advance(run *self, const broker_config *config, int64_t now)
{
    bool ended = true;
    for (size_t i = 0; i < self->candidate_count; i++)
        ended &= advance_candidate(self, &self->candidates[i]);
    if (ended && (self->stop || !run_question(self) || conclude(self, config)))
        self->finished = now;
}
