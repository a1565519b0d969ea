#include "broker/run/outcome.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/plan.h"

const work *candidate_failure(const candidate *self)
{
    for (size_t item = 0; item < self->item_count; item++) {
        bool is_optional = item == WORK_CRITIQUE || item == WORK_CAPTION;
        if (!is_optional && self->items[item].state == WORK_FAILED)
            return &self->items[item];
    }
    return NULL;
}

json_t *candidate_answer(const candidate *self)
{
    const work *last = &self->items[self->item_count - 1];
    if (!self->plan || last->state != WORK_SUCCESS)
        return NULL;
    return json_array_get(field(last->result, "outputs"), 0);
}

json_t *candidate_input(const candidate *self, size_t reader, const char *name)
{
    plan_origin origin;
    plan_find_origin(self->plan, reader, name, &origin);
    const work *producer = &self->items[WORK_STEPS + origin.block];
    return json_array_get(field(producer->result, "outputs"), origin.output);
}

rank candidate_rank(const candidate *self)
{
    if (!self->plan)
        return RANK_FAILED;
    if (candidate_failure(self)) {
        for (size_t item = WORK_STEPS; item < self->item_count; item++) {
            if (self->items[item].state == WORK_SUCCESS)
                return RANK_PARTIAL;
        }
        return RANK_FAILED;
    }
    if (field_integer(candidate_answer(self), "row_count", -1) == 0)
        return RANK_EMPTY;
    return field(self->items[WORK_CRITIQUE].result, "problem") ? RANK_CRITICISED : RANK_GOOD;
}

/* NULL for a failed or cut answer, which joins no group. */
static const char *vote_of(const candidate *self)
{
    const json_t *answer = candidate_answer(self);
    if (candidate_failure(self) || field_flag(answer, "truncated"))
        return NULL;
    return field_text(answer, "digest");
}

static size_t group_size(const run *self, const candidate *member)
{
    size_t size = 0;
    for (int64_t i = 0; i < self->limits.candidates; i++)
        size += text_equal(vote_of(&self->candidates[i]), vote_of(member));
    return size;
}

/* Only the winner is criticised, so a critique must not change who wins. */
static rank voting_rank(const candidate *self)
{
    rank plain = candidate_rank(self);
    return plain == RANK_CRITICISED ? RANK_GOOD : plain;
}

static json_t *candidate_error(const candidate *self)
{
    const work *failed = candidate_failure(self);
    return failed ? field(failed->result, "error") : NULL;
}

const candidate *run_declining_majority(const run *self)
{
    static const char *const kinds[] = {KIND_UNANSWERABLE, KIND_NEEDS_CLARIFICATION, NULL};
    const candidate *first = NULL;
    int64_t count = 0;
    for (int64_t i = 0; i < self->limits.candidates; i++) {
        const candidate *each = &self->candidates[i];
        if (text_in(field_text(candidate_error(each), "kind"), kinds) && count++ == 0)
            first = each;
    }
    return 2 * count > self->limits.candidates ? first : NULL;
}

static choice vote(const run *self)
{
    choice best = {.agreeing = group_size(self, &self->candidates[0])};
    for (size_t i = 1; i < (size_t)self->limits.candidates; i++) {
        size_t agreeing = group_size(self, &self->candidates[i]);
        rank challenger = voting_rank(&self->candidates[i]);
        rank holder = voting_rank(&self->candidates[best.chosen]);
        if (challenger > holder || (challenger == holder && agreeing > best.agreeing))
            best = (choice){.chosen = i, .agreeing = agreeing};
    }
    const candidate *declining = run_declining_majority(self);
    if (declining && candidate_rank(&self->candidates[best.chosen]) == RANK_FAILED)
        return (choice){.chosen = (size_t)(declining - self->candidates)};
    return best;
}

choice run_choose(const run *self)
{
    choice best = self->limits.candidates > 1 ? vote(self) : (choice){0};
    for (size_t i = (size_t)self->limits.candidates; i < self->candidate_count; i++) {
        const candidate *repair = &self->candidates[i];
        rank holder = candidate_rank(&self->candidates[best.chosen]);
        /* Among outright failures the latest plan is shown, since the error is about it. */
        if (candidate_rank(repair) > holder || (holder == RANK_FAILED && repair->plan))
            best = (choice){.chosen = i};
    }
    return best;
}

bool error_is_repairable(const json_t *error)
{
    static const char *const kinds[] = {KIND_INVALID_PLAN,     KIND_INVALID_SQL,
                                        KIND_EXECUTION_FAILED, KIND_EXECUTION_TIMEOUT,
                                        KIND_SANDBOX_FAILED,   NULL};
    return text_in(field_text(error, "kind"), kinds);
}

candidate *run_captioning(const run *self)
{
    for (size_t i = 0; i < self->candidate_count; i++) {
        if (self->candidates[i].items[WORK_CAPTION].state == WORK_WANTED)
            return &self->candidates[i];
    }
    return NULL;
}

bool run_is_decided(const run *self)
{
    return self->finished || run_captioning(self);
}

static bool was_cancelled(const run *self)
{
    return text_equal(field_text(self->stop, "kind"), KIND_CANCELLED);
}

const char *run_state_name(const run *self)
{
    if (!self->finished) {
        if (!self->started)
            return "pending";
        return self->candidates[self->candidate_count - 1].plan ? "executing" : "planning";
    }
    rank reached = candidate_rank(&self->candidates[run_choose(self).chosen]);
    if (reached == RANK_FAILED || was_cancelled(self))
        return "failed";
    return reached == RANK_PARTIAL ? "partial" : "success";
}

json_t *run_error(const run *self)
{
    if (!self->finished)
        return NULL;
    const candidate *chosen = &self->candidates[run_choose(self).chosen];
    json_t *error = candidate_error(chosen);
    if (self->stop && (error || was_cancelled(self)))
        return json_incref(self->stop);
    const candidate *last = &self->candidates[self->candidate_count - 1];
    if (!error || !last->repair)
        return json_incref(error);

    json_t *last_error = candidate_error(last);
    if (!error_is_repairable(last_error) &&
        !text_equal(field_text(last_error, "kind"), KIND_PROVIDER_ERROR))
        return json_incref(last_error);
    const char *before = field_text_or(field(last->repair, "error"), "message", "");
    const char *after = field_text_or(last_error, "message", "");
    if (text_equal(before, after))
        return notice_new(KIND_REPAIR_FAILED, "the plan failed, also after a repair: %s", after);
    return notice_new(KIND_REPAIR_FAILED, "the plan failed: %s\nits repair failed too: %s", before,
                      after);
}
