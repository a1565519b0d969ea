#include "broker/runs/logic/format_1.h"
#include "common/json.h"

enum { ITEM_PLAN, ITEM_CHECK, ITEM_COMPILE, ITEM_CRITIQUE, ITEM_CAPTION, ITEM_FIRST_BLOCK };
/* An item is a list of these. */
enum { AT_STATE, AT_LOSSES, AT_RESULT };

static int64_t check_of_kind(const run *self, const candidate *owner, step_kind kind)
{
    for (int64_t number = owner->first_check; number < owner->first_block; number++)
        if (run_step(self, number)->kind == kind)
            return number;
    return NO_STEP;
}

int64_t format_1_step(const run *self, size_t candidate_number, size_t item)
{
    if (candidate_number >= self->candidates.count)
        return NO_STEP;
    const candidate *owner = &self->candidates.items[candidate_number];
    switch (item) {
    case ITEM_PLAN:
        return owner->planning;
    case ITEM_CHECK:
        return check_of_kind(self, owner, STEP_CHECK);
    case ITEM_COMPILE:
        return check_of_kind(self, owner, STEP_COMPILE);
    case ITEM_CRITIQUE:
        return owner->critique;
    case ITEM_CAPTION:
        return owner->caption;
    default:
        break;
    }
    size_t block = item - ITEM_FIRST_BLOCK;
    return owner->plan && block < owner->plan->blocks.count ? owner->first_block + (int64_t)block
                                                            : NO_STEP;
}

static step_state state_of(const json_t *item)
{
    static const step_state states[] = {STEP_BLOCKED, STEP_READY, STEP_SUCCESS, STEP_FAILED,
                                        STEP_SKIPPED};
    size_t stored = (size_t)json_integer_value(json_array_get(item, AT_STATE));
    return stored < COUNT_OF(states) ? states[stored] : STEP_BLOCKED;
}

/* Like decoding, this restores a state and is no change of one. */
static void restore(step *restored, const json_t *item)
{
    const json_t *result = json_array_get(item, AT_RESULT);
    restored->state = state_of(item);
    restored->losses = json_integer_value(json_array_get(item, AT_LOSSES));
    if (!json_is_object(result))
        return;
    restored->result = step_result_decode(result);
    restored->reused = field_flag(result, "reused");
    restored->forgotten = field_flag(result, "forgotten");
    if (restored->result->error && field_flag(result, "unreachable"))
        restored->result->error->cause = CAUSE_UNREACHABLE;
}

static repair_brief *read_repair(const json_t *stored)
{
    if (!stored)
        return NULL;
    repair_brief *repair = NEW(repair_brief);
    shape_decode(&repair_brief_shape, stored, repair, (shape_rules){.lenient = true}, NULL);
    return repair;
}

static bool migrate_candidate(run *self, size_t number, const json_t *stored)
{
    const json_t *items = field(stored, "items");
    step *planning = run_step(self, run_add_candidate(self, read_repair(field(stored, "repair"))));
    restore(planning, json_array_get(items, ITEM_PLAN));
    if (planning->state != STEP_SUCCESS)
        return true;
    failure why;
    run_plan *plan = run_read_plan(self, planning->result, NULL, &why);
    if (!plan)
        return false;
    run_adopt_plan(self, (int64_t)number, plan);
    if (state_of(json_array_get(items, ITEM_CRITIQUE)) != STEP_BLOCKED)
        run_review(self, (int64_t)number, STEP_CRITIQUE);
    if (state_of(json_array_get(items, ITEM_CAPTION)) != STEP_BLOCKED)
        run_review(self, (int64_t)number, STEP_CAPTION);
    for (size_t item = ITEM_PLAN + 1; item < json_array_size(items); item++) {
        step *restored = run_step(self, format_1_step(self, number, item));
        if (restored)
            restore(restored, json_array_get(items, item));
    }
    return true;
}

bool format_1_migrate(run *self, const json_t *stored, const broker_config *config)
{
    request_options options = run_options(&self->request, config);
    self->format = RUN_FORMAT;
    self->limits.repair_empty = options.repair_empty;
    self->limits.critique = options.critique;
    size_t number;
    json_t *each;
    json_array_foreach (field(stored, "candidates"), number, each)
        if (!migrate_candidate(self, number, each))
            return false;
    return true;
}
