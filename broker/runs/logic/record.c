#include "broker/runs/logic/record.h"
#include "broker/runs/logic/format_1.h"
#include "proto/pack.h"
#include <assert.h>
#include <string.h>

bytes *run_to_record(const run *self)
{
    enum { USUAL_BYTES = 700 };
    assert(self->format == RUN_FORMAT);
    buffer out = {0};
    buffer_reserve(&out, USUAL_BYTES);
    shape_pack(&run_shape, self, &out);
    return bytes_from_buffer(&out);
}

/* A record is input: the checks below make sure of all that the run's logic asserts. */

static bool asks_for_probes(const step *planning)
{
    return planning->state == STEP_SUCCESS && planning->result && planning->result->probes.count;
}

static bool read_plan(run *self, candidate *planned)
{
    const step *planning = run_step(self, planned->planning);
    if (planning->state != STEP_SUCCESS || asks_for_probes(planning))
        return true;
    failure why;
    planned->plan = run_read_plan(self, planning->result, NULL, &why);
    return planned->plan != NULL;
}

/* For a probe, or the planning step that follows a round of them. */
static bool join_probing(run *self, int64_t number)
{
    const step *joining = run_step(self, number);
    if (joining->candidate < 0 || joining->candidate >= (int64_t)self->candidates.count ||
        joining->candidate >= self->limits.voters)
        return false;
    candidate *owner = &self->candidates.items[joining->candidate];
    if (!asks_for_probes(run_step(self, owner->planning)))
        return false;
    if (joining->kind == STEP_PROBE)
        return joining->sql != NULL;
    owner->planning = number;
    return !joining->repair && read_plan(self, owner);
}

static bool add_candidate(run *self, int64_t number)
{
    const step *planning = run_step(self, number);
    bool is_voter = planning->candidate < self->limits.voters;
    if (planning->candidate != (int64_t)self->candidates.count ||
        is_voter != (planning->kind == STEP_PLAN) || is_voter == (planning->repair != NULL))
        return false;
    candidate *added = LIST_ADD(&self->candidates);
    *added = (candidate){.planning = number, .critique = NO_STEP, .caption = NO_STEP};
    return read_plan(self, added);
}

static bool is_block(const run *self, const candidate *owner, int64_t number)
{
    const step *found = number < (int64_t)self->steps.count ? run_step(self, number) : NULL;
    if (!found || found->candidate != owner - self->candidates.items ||
        found->block != number - owner->first_block)
        return false;
    const planned_block *block = &owner->plan->blocks.items[found->block];
    return found->kind == (block->type == BLOCK_QUERY ? STEP_QUERY : STEP_PYTHON) &&
           found->inputs.count == block->inputs.count;
}

static bool has_its_blocks(const run *self, const candidate *owner)
{
    for (int64_t number = owner->first_block; number < candidate_end(owner); number++)
        if (!is_block(self, owner, number))
            return false;
    return true;
}

/* A candidate's first step after planning is never the run's step 0, so 0 stands for none yet. */
static bool join_candidate(run *self, int64_t number)
{
    const step *joining = run_step(self, number);
    if (joining->candidate < 0 || joining->candidate >= (int64_t)self->candidates.count)
        return false;
    candidate *owner = &self->candidates.items[joining->candidate];
    const step_traits *traits = step_traits_of(joining->kind);
    if (!owner->first_check)
        owner->first_check = number;
    if (traits->is_block && !owner->first_block)
        owner->first_block = number;
    if (joining->kind == STEP_CRITIQUE)
        owner->critique = number;
    if (joining->kind == STEP_CAPTION)
        owner->caption = number;
    return owner->plan && (!traits->is_block || number < candidate_end(owner));
}

static bool index_step(run *self, int64_t number)
{
    const step *each = run_step(self, number);
    bool is_known = each->candidate < (int64_t)self->candidates.count;
    if (each->kind == STEP_PROBE || (each->kind == STEP_PLAN && is_known))
        return join_probing(self, number);
    if (each->kind == STEP_PLAN || each->kind == STEP_REPAIR)
        return add_candidate(self, number);
    return join_candidate(self, number);
}

static bool index_candidates(run *self)
{
    for (int64_t number = 0; number < (int64_t)self->steps.count; number++)
        if (!index_step(self, number))
            return false;
    for (size_t i = 0; i < self->candidates.count; i++)
        if (asks_for_probes(run_step(self, self->candidates.items[i].planning)))
            return false;
    return true;
}

static bool has_its_inputs(const run *self, const step *reader)
{
    for (size_t i = 0; i < reader->inputs.count; i++) {
        step_input input = reader->inputs.items[i];
        if (input.step < 0 || input.step >= reader - self->steps.items || input.output < 0)
            return false;
        const step *producer = run_step(self, input.step);
        if (producer->state != STEP_SUCCESS)
            continue;
        if (!producer->result || input.output >= (int64_t)producer->result->outputs.count)
            return false;
    }
    return true;
}

static bool is_sound(const run *self)
{
    for (const step *each = self->steps.items; each < self->steps.items + self->steps.count;
         each++) {
        bool has_error = each->result && each->result->error;
        if (has_error != (each->state == STEP_FAILED) || !has_its_inputs(self, each) ||
            !run_uses_source(self, run_source_of(self, each)))
            return false;
    }
    for (size_t i = 0; i < self->candidates.count; i++)
        if (!has_its_blocks(self, &self->candidates.items[i]))
            return false;
    return self->request.db && (self->finished || !self->stop) && self->limits.voters >= 1 &&
           self->limits.voters <= (int64_t)self->candidates.count;
}

run *run_from_record(const bytes *record, const broker_config *config)
{
    failure why;
    json_auto_t *stored =
        record ? unpack_document(bytes_data(record), bytes_size(record), &why) : NULL;
    if (!stored)
        return NULL;
    run *self = NEW(run);
    shape_decode(&run_shape, stored, self, (shape_rules){.lenient = true}, NULL);
    SET_CHARS(self->asker.tenant, self->tenant);
    SET_CHARS(self->asker.user, self->user);
    self->asker.owner = strcmp(self->user, OWNER_USER) == 0;
    bool is_read = self->format == 1 ? format_1_migrate(self, stored, config)
                                     : self->format == RUN_FORMAT && index_candidates(self);
    if (!is_read || !is_sound(self))
        run_destroy(&self);
    return self;
}
