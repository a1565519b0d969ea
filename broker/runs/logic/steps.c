/* The list of steps: how it grows, and how a step may change. */
#include "broker/runs/logic/run.h"
#include "common/text.h"
#include <assert.h>

#define TO(state) (1U << (state))
#define TO_AN_END (TO(STEP_SUCCESS) | TO(STEP_FAILED) | TO(STEP_SKIPPED))

/* A step that has ended is blocked again only when its run is reopened, or its outputs are lost. */
static const unsigned moves_from[] = {
    [STEP_BLOCKED] = TO(STEP_READY) | TO(STEP_SKIPPED),
    [STEP_READY] = TO(STEP_RUNNING) | TO_AN_END | TO(STEP_BLOCKED),
    [STEP_RUNNING] = TO(STEP_READY) | TO_AN_END,
    [STEP_SUCCESS] = TO(STEP_BLOCKED),
    [STEP_FAILED] = TO(STEP_BLOCKED),
    [STEP_SKIPPED] = TO(STEP_BLOCKED),
};

void step_move(run *self, step *moved, step_state state, step_result *result)
{
    assert(!self->finished);
    assert(moves_from[moved->state] & TO(state));
    assert((state == STEP_FAILED) == (result && result->error));
    assert(!result || state == STEP_SUCCESS || state == STEP_FAILED);
    step_result_destroy(&moved->result);
    moved->result = result;
    moved->state = state;
    moved->reused = false;
    moved->forgotten = false;
    self->started |= state == STEP_RUNNING;
}

bool step_is_open(const step *self)
{
    return self->state == STEP_READY || self->state == STEP_RUNNING;
}

bool step_is_settled(const step *self)
{
    return self->state != STEP_BLOCKED && !step_is_open(self);
}

const char *step_state_shown(step_state state)
{
    static const char *const names[] = {
        [STEP_BLOCKED] = "pending", [STEP_READY] = "pending", [STEP_RUNNING] = "executing",
        [STEP_SUCCESS] = "success", [STEP_FAILED] = "failed", [STEP_SKIPPED] = "skipped",
    };
    return names[state];
}

const step_output *step_first_output(const step *self)
{
    return self->result && self->result->outputs.count ? self->result->outputs.items : NULL;
}

step *run_step(const run *self, int64_t number)
{
    assert(number >= NO_STEP && number < (int64_t)self->steps.count);
    return number == NO_STEP ? NULL : &self->steps.items[number];
}

const step_output *run_input(const run *self, step_input input)
{
    const step *producer = run_step(self, input.step);
    assert(producer->state == STEP_SUCCESS &&
           input.output < (int64_t)producer->result->outputs.count);
    return &producer->result->outputs.items[input.output];
}

const planned_block *run_block_of(const run *self, const step *doing)
{
    assert(step_traits_of(doing->kind)->is_block);
    return &self->candidates.items[doing->candidate].plan->blocks.items[doing->block];
}

bool run_is_last_block(const run *self, const step *doing)
{
    return doing->block + 1 == (int64_t)self->candidates.items[doing->candidate].plan->blocks.count;
}

const char *run_source_of(const run *self, const step *doing)
{
    return doing->source_id[0] ? doing->source_id : self->source_id;
}

const char *run_db_of(const run *self, const step *doing)
{
    for (size_t i = 0; i < self->others.count; i++)
        if (text_equal(self->others.items[i].id, doing->source_id))
            return self->others.items[i].name;
    return self->request.db;
}

bool step_plans_across(const run *self, const step *doing)
{
    return self->others.count > 0 && (doing->kind == STEP_PLAN || doing->kind == STEP_REPAIR);
}

bool run_uses_source(const run *self, const char *source_id)
{
    for (size_t i = 0; i < self->others.count; i++)
        if (text_equal(self->others.items[i].id, source_id))
            return true;
    return text_equal(self->source_id, source_id);
}

int64_t candidate_end(const candidate *self)
{
    return self->first_block + (self->plan ? (int64_t)self->plan->blocks.count : 0);
}

static step *add_step(run *self, step_kind kind, int64_t candidate_number)
{
    step *added = LIST_ADD(&self->steps);
    added->kind = kind;
    added->candidate = candidate_number;
    return added;
}

int64_t run_add_candidate(run *self, repair_brief *repair)
{
    int64_t planning = (int64_t)self->steps.count;
    add_step(self, repair ? STEP_REPAIR : STEP_PLAN, (int64_t)self->candidates.count)->repair =
        repair;
    *LIST_ADD(&self->candidates) =
        (candidate){.planning = planning, .critique = NO_STEP, .caption = NO_STEP};
    return planning;
}

void run_add_probes(run *self, int64_t candidate_number, const text_list *queries)
{
    for (size_t i = 0; i < queries->count; i++)
        add_step(self, STEP_PROBE, candidate_number)->sql = text_copy(queries->items[i]);
    self->candidates.items[candidate_number].planning = (int64_t)self->steps.count;
    add_step(self, STEP_PLAN, candidate_number);
}

static void add_block(run *self, int64_t candidate_number, size_t index)
{
    const candidate *owner = &self->candidates.items[candidate_number];
    const planned_block *block = &owner->plan->blocks.items[index];
    step *added =
        add_step(self, block->type == BLOCK_QUERY ? STEP_QUERY : STEP_PYTHON, candidate_number);
    added->block = (int64_t)index;
    SET_CHARS(added->source_id, others_id_for(&self->others, block));
    for (size_t i = 0; i < block->inputs.count; i++) {
        plan_origin origin;
        bool found = plan_find_origin(owner->plan, index, block->inputs.items[i], &origin);
        assert(found);
        *LIST_ADD(&added->inputs) =
            (step_input){owner->first_block + (int64_t)origin.block, (int64_t)origin.output};
    }
}

/* One for each source that the plan reads. */
static void add_checks(run *self, int64_t candidate_number, const run_plan *plan)
{
    AUTO_TEXTS text_list checked = {0};
    for (size_t i = 0; i < plan->blocks.count; i++) {
        const char *source_id = others_id_for(&self->others, &plan->blocks.items[i]);
        if (plan->blocks.items[i].type != BLOCK_QUERY || text_list_has(&checked, source_id))
            continue;
        text_list_add(&checked, source_id);
        step *added = add_step(self, STEP_CHECK, candidate_number);
        SET_CHARS(added->source_id, source_id);
    }
}

void run_adopt_plan(run *self, int64_t candidate_number, run_plan *plan)
{
    candidate *owner = &self->candidates.items[candidate_number];
    assert(!owner->plan);
    owner->plan = plan;
    owner->first_check = (int64_t)self->steps.count;
    /* A lone query is checked by the task that executes it. */
    if (self->request.plan_only || plan->blocks.count > 1)
        add_checks(self, candidate_number, plan);
    if (plan_count_of(plan, BLOCK_PYTHON))
        add_step(self, STEP_COMPILE, candidate_number);
    owner->first_block = (int64_t)self->steps.count;
    for (size_t index = 0; index < plan->blocks.count; index++)
        add_block(self, candidate_number, index);
}

step *run_review(run *self, int64_t candidate_number, step_kind kind)
{
    candidate *owner = &self->candidates.items[candidate_number];
    assert(owner->plan && (kind == STEP_CRITIQUE || kind == STEP_CAPTION));
    int64_t *number = kind == STEP_CRITIQUE ? &owner->critique : &owner->caption;
    if (*number == NO_STEP) {
        *number = (int64_t)self->steps.count;
        step *added = add_step(self, kind, candidate_number);
        *LIST_ADD(&added->inputs) = (step_input){.step = candidate_end(owner) - 1};
    }
    return run_step(self, *number);
}
