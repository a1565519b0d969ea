#include "broker/runs/logic/doubts.h"
#include "common/text.h"

static const doubt no_table_read = {
    .cause = DOUBT_NO_TABLE_READ,
    .message = "This answer was not read from any table: the model supplied its values.",
};

static void add(standing_doubts *self, const doubt *added)
{
    for (size_t i = 0; i < self->count; i++)
        if (text_equal(self->items[i]->message, added->message))
            return;
    if (self->count == DOUBTS_MAX || !added->message)
        return;
    self->items[self->count++] = added;
    self->repairable += doubt_is_repairable(added);
}

static const doubt *find_doubt(const step *done, doubt_cause cause)
{
    for (size_t i = 0; done->result && i < done->result->doubts.count; i++)
        if (done->result->doubts.items[i].cause == cause)
            return &done->result->doubts.items[i];
    return NULL;
}

static void add_those_of(standing_doubts *self, const step *done)
{
    for (size_t i = 0; done->result && i < done->result->doubts.count; i++)
        if (done->result->doubts.items[i].cause != DOUBT_NO_TABLE_READ)
            add(self, &done->result->doubts.items[i]);
}

/* One query of several may well read none, to supply a date. */
static bool reads_no_table(const run *owner, const candidate *self)
{
    for (int64_t number = self->first_block; number < candidate_end(self); number++) {
        const step *block = run_step(owner, number);
        if (block->kind == STEP_QUERY && !find_doubt(block, DOUBT_NO_TABLE_READ))
            return false;
    }
    return true;
}

static int64_t cell_count(const run *owner, const candidate *self)
{
    const step_output *answer =
        self->plan ? step_first_output(run_step(owner, candidate_end(self) - 1)) : NULL;
    return answer ? answer->row_count * (int64_t)json_array_size(answer->columns) : 0;
}

/* A repair can be rid of a doubt or an error by leaving out the part that caused it. */
static void add_dropped_parts(standing_doubts *found, const run *owner, const candidate *repair)
{
    for (const candidate *each = owner->candidates.items; each <= repair; each++) {
        const step *planning = run_step(owner, each->planning);
        const json_t *before = planning->repair ? planning->repair->plan : NULL;
        failure invalid;
        if (before && plan_count_of(repair->plan, BLOCK_PYTHON) == 0 &&
            plan_check(before, &invalid) && plan_has_python(before))
            add(found, &doubt_of_dropped_python);
        const doubt *dropped = find_doubt(planning, DOUBT_PART_DROPPED);
        if (dropped && cell_count(owner, repair) <= cell_count(owner, each))
            add(found, dropped);
    }
}

standing_doubts candidate_doubts(const run *owner, const candidate *self)
{
    standing_doubts found = {0};
    if (!owner->limits.doubts || !self->plan)
        return found;
    const step *planning = run_step(owner, self->planning);
    add_those_of(&found, planning);
    for (int64_t number = self->first_block; number < candidate_end(self); number++)
        add_those_of(&found, run_step(owner, number));
    if (owner->request.question && reads_no_table(owner, self))
        add(&found, &no_table_read);
    if (planning->repair)
        add_dropped_parts(&found, owner, self);
    return found;
}
