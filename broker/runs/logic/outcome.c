#include "broker/runs/logic/outcome.h"
#include "broker/runs/logic/doubts.h"
#include "common/text.h"
#include "proto/vote.h"

const char *const run_state_names[] = {"pending", "planning", "executing", "success",
                                       "partial", "failed",   NULL};

const step_result *run_result_at(const run *self, int64_t number)
{
    static const step_result nothing = {.ms = -1, .confidence = -1};
    const step *found = run_step(self, number);
    return found && found->result ? found->result : &nothing;
}

const step *candidate_failure(const run *owner, const candidate *self)
{
    if (run_step(owner, self->planning)->state == STEP_FAILED)
        return run_step(owner, self->planning);
    for (int64_t number = self->first_check; number < candidate_end(self); number++)
        if (run_step(owner, number)->state == STEP_FAILED)
            return run_step(owner, number);
    return NULL;
}

const failure *candidate_error(const run *owner, const candidate *self)
{
    const step *failed = candidate_failure(owner, self);
    return failed ? failed->result->error : NULL;
}

const step_output *candidate_answer(const run *owner, const candidate *self)
{
    return self->plan ? step_first_output(run_step(owner, candidate_end(self) - 1)) : NULL;
}

const repair_brief *candidate_repair(const run *owner, const candidate *self)
{
    return run_step(owner, self->planning)->repair;
}

rank candidate_rank(const run *owner, const candidate *self)
{
    if (!self->plan)
        return RANK_FAILED;
    if (candidate_failure(owner, self)) {
        for (int64_t number = self->first_block; number < candidate_end(self); number++)
            if (run_step(owner, number)->state == STEP_SUCCESS)
                return RANK_PARTIAL;
        return RANK_FAILED;
    }
    const step_output *answer = candidate_answer(owner, self);
    if (answer && answer->row_count == 0)
        return RANK_EMPTY;
    if (candidate_doubts(owner, self).repairable > 0)
        return RANK_DOUBTED;
    return run_result_at(owner, self->critique)->problem ? RANK_CRITICISED : RANK_GOOD;
}

/* NULL for a failed or cut answer, which joins no group. */
static const char *vote_of(const run *self, const candidate *voter)
{
    const step_output *answer = candidate_answer(self, voter);
    return !answer || answer->truncated || candidate_failure(self, voter) ? NULL : answer->digest;
}

/* Only the winner is criticised, so a critique must not change who wins. */
static rank voting_rank(const run *self, const candidate *voter)
{
    rank plain = candidate_rank(self, voter);
    return plain == RANK_CRITICISED ? RANK_GOOD : plain;
}

const candidate *run_declining_majority(const run *self)
{
    static const char *const kinds[] = {KIND_UNANSWERABLE, KIND_NEEDS_CLARIFICATION, NULL};
    const candidate *first = NULL;
    int64_t count = 0;
    for (int64_t i = 0; i < self->limits.voters; i++) {
        const failure *error = candidate_error(self, &self->candidates.items[i]);
        if (error && text_in(error->kind, kinds) && count++ == 0)
            first = &self->candidates.items[i];
    }
    return 2 * count > self->limits.voters ? first : NULL;
}

static choice vote(const run *self)
{
    size_t count = (size_t)self->limits.voters;
    AUTO_FREE ballot *ballots = memory_new(count, sizeof *ballots);
    for (size_t i = 0; i < count; i++) {
        const candidate *voter = &self->candidates.items[i];
        ballots[i] = (ballot){(int)voting_rank(self, voter), vote_of(self, voter)};
    }
    vote_result result = vote_count(ballots, count);
    choice best = {&self->candidates.items[result.winner], result.agreeing};
    const candidate *declining = run_declining_majority(self);
    if (declining && candidate_rank(self, best.chosen) == RANK_FAILED)
        return (choice){.chosen = declining};
    return best;
}

static bool is_better(const run *self, const candidate *repair, const candidate *holder)
{
    rank reached = candidate_rank(self, repair);
    rank held = candidate_rank(self, holder);
    /* Trading one doubt for another, as by reading no table at all, is no gain. */
    if (reached >= RANK_DOUBTED && held == RANK_DOUBTED)
        return candidate_doubts(self, repair).count < candidate_doubts(self, holder).count;
    /* Among outright failures the latest plan is shown, since the error is about it. */
    return reached > held || (held == RANK_FAILED && repair->plan);
}

choice run_choose(const run *self)
{
    choice best = self->limits.voters > 1 ? vote(self) : (choice){.chosen = self->candidates.items};
    for (size_t i = (size_t)self->limits.voters; i < self->candidates.count; i++) {
        const candidate *repair = &self->candidates.items[i];
        if (is_better(self, repair, best.chosen))
            best = (choice){.chosen = repair};
    }
    return best;
}

const candidate *run_last_candidate(const run *self)
{
    return &self->candidates.items[self->candidates.count - 1];
}

step *run_open_caption(const run *self)
{
    for (size_t i = 0; i < self->candidates.count; i++) {
        step *caption = run_step(self, self->candidates.items[i].caption);
        if (caption && step_is_open(caption))
            return caption;
    }
    return NULL;
}

bool run_is_decided(const run *self)
{
    return self->finished || run_open_caption(self);
}

const step *run_first_open_step(const run *self)
{
    for (size_t i = 0; i < self->steps.count; i++)
        if (step_is_open(&self->steps.items[i]))
            return &self->steps.items[i];
    return NULL;
}

bool error_is_repairable(const failure *error)
{
    static const char *const kinds[] = {KIND_INVALID_PLAN,     KIND_INVALID_SQL,
                                        KIND_EXECUTION_FAILED, KIND_EXECUTION_TIMEOUT,
                                        KIND_SANDBOX_FAILED,   NULL};
    return text_in(error->kind, kinds);
}

static bool was_cancelled(const run *self)
{
    return self->stop && failure_is(self->stop, KIND_CANCELLED);
}

run_state run_state_of(const run *self)
{
    if (!self->finished && !self->started)
        return RUN_PENDING;
    if (!self->finished)
        return run_last_candidate(self)->plan ? RUN_EXECUTING : RUN_PLANNING;
    rank reached = candidate_rank(self, run_choose(self).chosen);
    if (reached == RANK_FAILED || was_cancelled(self))
        return RUN_FAILED;
    return reached == RANK_PARTIAL ? RUN_PARTIAL : RUN_SUCCESS;
}

/* *repaired is the error that the last repair failed to mend, when that is the story to tell. */
static const failure *final_error(const run *self, const failure **repaired)
{
    *repaired = NULL;
    if (!self->finished)
        return NULL;
    const candidate *chosen = run_choose(self).chosen;
    const failure *error = candidate_error(self, chosen);
    /* One that was stopped among its probes has neither a plan nor an error. */
    if (self->stop && (error || !chosen->plan || was_cancelled(self)))
        return self->stop;
    const repair_brief *repair = candidate_repair(self, run_last_candidate(self));
    const failure *last = candidate_error(self, run_last_candidate(self));
    if (!error || !repair || !last)
        return error;
    if (error_is_repairable(last) || failure_is(last, KIND_PROVIDER_ERROR))
        *repaired = repair->error;
    return last;
}

json_t *run_error(const run *self)
{
    const failure *before;
    const failure *error = final_error(self, &before);
    if (!before)
        return error ? failure_to_json(error) : NULL;
    if (text_equal(before->message, error->message))
        return notice_new(KIND_REPAIR_FAILED, "the plan failed, also after a repair: %s",
                          error->message);
    return notice_new(KIND_REPAIR_FAILED, "the plan failed: %s\nits repair failed too: %s",
                      before->message, error->message);
}

const char *run_error_kind(const run *self)
{
    const failure *before;
    const failure *error = final_error(self, &before);
    if (before)
        return KIND_REPAIR_FAILED;
    return error ? error->kind : "";
}
