/* Moves a run forward: plan, check, execute, then repair or answer. */
#include "broker/runs/logic/advance.h"
#include "broker/runs/logic/outcome.h"
#include "broker/runs/logic/probes.h"
#include "broker/runs/logic/repair.h"
#include <assert.h>
#include <stdlib.h>

/* Asks for the step if need be, and tells whether it is over. */
static bool settle(run *self, step *needed)
{
    if (needed->state == STEP_BLOCKED)
        step_move(self, needed, STEP_READY, NULL);
    return step_is_settled(needed);
}

static void skip_unless_settled(run *self, step *skipped)
{
    if (!step_is_settled(skipped))
        step_move(self, skipped, STEP_SKIPPED, NULL);
}

/* STEP_READY once all inputs are there, STEP_SKIPPED if one will never be, else STEP_BLOCKED. */
static step_state readiness(const run *self, const step *reader)
{
    step_state state = STEP_READY;
    for (size_t i = 0; i < reader->inputs.count; i++) {
        const step *producer = run_step(self, reader->inputs.items[i].step);
        if (!step_is_settled(producer))
            state = STEP_BLOCKED;
        else if (producer->state != STEP_SUCCESS)
            return STEP_SKIPPED;
    }
    return state;
}

static void unblock(run *self, step *block)
{
    step_state state = readiness(self, block);
    if (state == STEP_BLOCKED)
        return;
    step_move(self, block, state, NULL);
    const step *twin = state == STEP_READY ? repair_find_twin(self, block) : NULL;
    if (twin) {
        step_move(self, block, STEP_SUCCESS, step_result_copy(twin->result));
        block->reused = true;
    }
}

/* A probe that fails is an answer too. */
static bool advance_probes(run *self, const candidate *current)
{
    bool settled = true;
    for (int64_t number = candidate_first_probe(self, current); number < current->planning;
         number++)
        settled &= settle(self, run_step(self, number));
    return settled;
}

static bool advance_checks(run *self, const candidate *current)
{
    bool settled = true;
    for (int64_t number = current->first_check; number < current->first_block; number++)
        settled &= settle(self, run_step(self, number));
    return settled;
}

static bool advance_blocks(run *self, const candidate *current)
{
    bool settled = true;
    for (int64_t number = current->first_block; number < candidate_end(current); number++) {
        step *block = run_step(self, number);
        if (block->state == STEP_BLOCKED)
            unblock(self, block);
        settled &= step_is_settled(block);
    }
    return settled;
}

/* Tells whether the candidate has come to its end. */
static bool advance_candidate(run *self, const candidate *current)
{
    const step *failed = candidate_failure(self, current);
    if (self->stop || (failed && !step_traits_of(failed->kind)->is_block)) {
        for (int64_t number = candidate_first_probe(self, current); number <= current->planning;
             number++)
            skip_unless_settled(self, run_step(self, number));
        for (int64_t number = current->first_check; number < candidate_end(current); number++)
            skip_unless_settled(self, run_step(self, number));
        return true;
    }
    if (!advance_probes(self, current) || !settle(self, run_step(self, current->planning)) ||
        !advance_checks(self, current))
        return false;
    return self->request.plan_only || advance_blocks(self, current);
}

/* A review that an earlier version has begun must still end. */
static bool fits_review(const run *self, const candidate *chosen)
{
    return candidate_answer(self, chosen)->part.size <= REVIEWED_MAX_BYTES ||
           chosen->critique != NO_STEP || chosen->caption != NO_STEP;
}

/* With every candidate at its end: tells whether the run is too. */
static bool conclude(run *self)
{
    const candidate *chosen = run_choose(self).chosen;
    int64_t number = chosen - self->candidates.items;
    bool has_rows = candidate_answer(self, chosen) && candidate_rank(self, chosen) > RANK_EMPTY;
    /* Its owner has judged it, so no model is asked about it. */
    if (candidate_answer(self, chosen) && run_result_at(self, chosen->planning)->is_verified)
        return true;
    has_rows = has_rows && fits_review(self, chosen);
    bool may_critique =
        (self->limits.repairs > 0 && self->limits.critique) || chosen->critique != NO_STEP;
    if (has_rows && may_critique && !settle(self, run_review(self, number, STEP_CRITIQUE)))
        return false;

    bool may_repair = (int64_t)self->candidates.count - self->limits.voters < self->limits.repairs;
    /* Once there is a caption, clients may have seen the answer. */
    repair_brief *repair =
        may_repair && chosen->caption == NO_STEP ? repair_needed(self, chosen) : NULL;
    if (repair) {
        int64_t planning = run_add_candidate(self, repair);
        return settle(self, run_step(self, planning));
    }
    return !has_rows || !self->request.caption ||
           settle(self, run_review(self, number, STEP_CAPTION));
}

void run_advance(run *self, int64_t now)
{
    assert(!self->finished);
    bool ended = true;
    for (size_t i = 0; i < self->candidates.count; i++)
        ended &= advance_candidate(self, &self->candidates.items[i]);
    if (ended && (self->stop || !self->request.question || conclude(self)))
        self->finished = now;
    /* So no run waits for nothing, and no work outlives its run. */
    assert((self->finished != 0) == (run_first_open_step(self) == NULL));
}

static void open_a_blocked_step(run *self)
{
    for (size_t i = 0; i < self->steps.count; i++) {
        if (self->steps.items[i].state == STEP_BLOCKED) {
            step_move(self, &self->steps.items[i], STEP_READY, NULL);
            return;
        }
    }
}

void run_stop(run *self, const failure *why)
{
    assert(!self->stop);
    step *caption = run_open_caption(self);
    if (caption && failure_is(why, KIND_CANCELLED)) {
        step_move(self, caption, STEP_SKIPPED, NULL);
        return;
    }
    if (!caption)
        self->stop = failure_copy(why);
    /* Some step must carry the error, also in a run that has not advanced since it was recovered.
     */
    if (!run_first_open_step(self))
        open_a_blocked_step(self);
    for (size_t i = 0; i < self->steps.count; i++)
        if (step_is_open(&self->steps.items[i]))
            step_move(self, &self->steps.items[i], STEP_FAILED, step_result_of_failure(why));
}

void run_reopen(run *self)
{
    assert(self->finished);
    self->finished = 0;
    free(self->stop);
    self->stop = NULL;
    for (step *each = self->steps.items; each < self->steps.items + self->steps.count; each++) {
        bool was_lost =
            each->state == STEP_FAILED && failure_is(each->result->error, KIND_WORKER_LOST);
        /* The model has been told of a lost probe, and has gone on without it. */
        if ((was_lost && each->kind != STEP_PROBE) || each->state == STEP_SKIPPED) {
            step_move(self, each, STEP_BLOCKED, NULL);
            each->losses = 0;
        }
    }
}

static bool has_unstored_output(const step *block)
{
    for (size_t i = 0; block->result && i < block->result->outputs.count; i++)
        if (block->result->outputs.items[i].part.unstored)
            return true;
    return false;
}

static void forget_unstored(run *self, const candidate *current)
{
    bool later_block_remains = false;
    for (int64_t number = candidate_end(current); number-- > current->first_block;) {
        step *block = run_step(self, number);
        bool is_lost = has_unstored_output(block);
        /* A ready block waits again until its inputs are known to be there. */
        if (block->state == STEP_READY || (is_lost && later_block_remains))
            step_move(self, block, STEP_BLOCKED, NULL);
        else if (is_lost)
            block->forgotten = true;
        later_block_remains |= block->state == STEP_BLOCKED;
    }
}

void run_recover(run *self)
{
    for (size_t i = 0; i < self->steps.count; i++)
        if (self->steps.items[i].state == STEP_RUNNING)
            step_move(self, &self->steps.items[i], STEP_READY, NULL);
    for (size_t i = 0; i < self->candidates.count; i++)
        forget_unstored(self, &self->candidates.items[i]);
}
