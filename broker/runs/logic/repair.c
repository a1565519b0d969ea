#include "broker/runs/logic/repair.h"
#include "broker/runs/logic/doubts.h"
#include "broker/runs/logic/outcome.h"
#include "common/text.h"
#include <string.h>

static repair_brief *brief_new(const run *self, const candidate *subject, repair_cause cause,
                               const failure *error)
{
    const step_result *planned = run_result_at(self, subject->planning);
    repair_brief *brief = NEW(repair_brief);
    *brief = (repair_brief){
        .cause = cause,
        .stage = FAILED_IN_EXECUTION,
        .plan = json_incref(planned->plan),
        .reply = text_copy(planned->reply),
        .error = failure_copy(error),
    };
    return brief;
}

static repair_brief *brief_of_failure(const run *self, const candidate *subject)
{
    const step *failed = candidate_failure(self, subject);
    if (!failed || !error_is_repairable(failed->result->error) ||
        failed->result->error->cause == CAUSE_UNREACHABLE ||
        failed->result->error->cause == CAUSE_AUTHENTICATION)
        return NULL;
    repair_brief *brief = brief_new(self, subject, REPAIR_ERROR, failed->result->error);
    brief->printed = text_copy(failed->result->printed);
    if (step_traits_of(failed->kind)->is_block) {
        brief->block = text_copy(run_block_of(self, failed)->id);
    } else {
        brief->block = text_copy(failed->result->block);
        brief->stage = subject->plan ? FAILED_IN_CHECK : FAILED_IN_PLAN;
    }
    return brief;
}

static repair_brief *brief_after_failure(const run *self, const candidate *chosen)
{
    if (candidate_repair(self, run_last_candidate(self)))
        return brief_of_failure(self, run_last_candidate(self));
    if (chosen == run_declining_majority(self))
        return NULL;
    repair_brief *brief = brief_of_failure(self, chosen);
    for (size_t i = 0; !brief && i < self->candidates.count; i++)
        brief = brief_of_failure(self, &self->candidates.items[i]);
    return brief;
}

static repair_brief *brief_of_doubts(const run *self, const candidate *subject)
{
    standing_doubts standing = candidate_doubts(self, subject);
    /* A planner that knows no doubts reads this instead. */
    failure flaw;
    fail(&flaw, "doubt", "%s", standing.items[0]->message);
    repair_brief *brief = brief_new(self, subject, REPAIR_DOUBT, &flaw);
    for (size_t i = 0; i < standing.count; i++)
        if (doubt_is_repairable(standing.items[i]))
            doubt_list_add(&brief->doubts, standing.items[i]);
    return brief;
}

repair_brief *repair_needed(const run *self, const candidate *chosen)
{
    failure flaw;
    switch (candidate_rank(self, chosen)) {
    case RANK_FAILED:
    case RANK_PARTIAL:
        return brief_after_failure(self, chosen);
    case RANK_DOUBTED:
        return brief_of_doubts(self, chosen);
    case RANK_EMPTY:
        if (candidate_doubts(self, chosen).repairable > 0)
            return brief_of_doubts(self, chosen);
        fail(&flaw, "empty_result", "the answer has no rows");
        return self->limits.repair_empty ? brief_new(self, chosen, REPAIR_EMPTY, &flaw) : NULL;
    case RANK_CRITICISED:
        fail(&flaw, "critique", "%s", run_result_at(self, chosen->critique)->problem);
        return brief_new(self, chosen, REPAIR_CRITIQUE, &flaw);
    case RANK_GOOD:
        break;
    }
    return NULL;
}

static bool same_names(const text_list *left, const text_list *right)
{
    bool same = left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++)
        same = text_equal(left->items[i], right->items[i]);
    return same;
}

/* Whether two blocks would be sent the same task. A block's place in its plan decides its row cap,
 * so that counts too. */
static bool same_work(const run *self, const step *left, const step *right)
{
    if (left->kind != right->kind || strcmp(left->source_id, right->source_id) != 0)
        return false;
    const planned_block *one = run_block_of(self, left);
    const planned_block *other = run_block_of(self, right);
    if (one->is_read != other->is_read ||
        run_is_last_block(self, left) != run_is_last_block(self, right))
        return false;
    if (left->kind == STEP_QUERY)
        return text_equal(one->sql, other->sql);
    return text_equal(one->code, other->code) && same_names(&one->inputs, &other->inputs) &&
           same_names(&one->outputs, &other->outputs);
}

static bool same_inputs(const run *self, const step *left, const step *right)
{
    for (size_t i = 0; i < left->inputs.count; i++) {
        step_input theirs = right->inputs.items[i];
        /* After a restart, the producer of an input that has been used may be due to run again. */
        if (run_step(self, theirs.step)->state != STEP_SUCCESS ||
            !text_equal(run_input(self, left->inputs.items[i])->part.name,
                        run_input(self, theirs)->part.name))
            return false;
    }
    return true;
}

const step *repair_find_twin(const run *self, const step *block)
{
    if (block->candidate < self->limits.voters)
        return NULL;
    for (const step *each = self->steps.items; each < block; each++)
        if (each->candidate < block->candidate && each->state == STEP_SUCCESS && !each->forgotten &&
            same_work(self, block, each) && same_inputs(self, block, each))
            return each;
    return NULL;
}
