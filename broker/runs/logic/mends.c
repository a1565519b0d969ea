#include "broker/runs/logic/mends.h"
#include "common/json.h"
#include "common/text.h"

/* A probe runs as written, since the model is to learn from it. A verified example is a person's.
 */
bool run_may_mend(const run *self, const step *doing)
{
    const step *planning = run_step(self, self->candidates.items[doing->candidate].planning);
    return self->limits.mend && doing->kind != STEP_PROBE &&
           !(planning->result && planning->result->is_verified);
}

/* A query's own result names no block. */
static const char *mend_in(const step_result *result, const char *block_id)
{
    for (size_t i = 0; result && i < result->mends.count; i++) {
        const query_mend *mend = &result->mends.items[i];
        if (!mend->block || text_equal(mend->block, block_id))
            return mend->sql;
    }
    return NULL;
}

static const char *mend_of(const run *self, const step *doing)
{
    if (doing->kind != STEP_QUERY || !self->limits.mend)
        return NULL;
    const char *id = run_block_of(self, doing)->id;
    const candidate *owner = &self->candidates.items[doing->candidate];
    const char *mended = mend_in(doing->result, id);
    for (int64_t check = owner->first_check; !mended && check < owner->first_block; check++)
        mended = mend_in(run_step(self, check)->result, id);
    return mended;
}

const char *run_sql_of(const run *self, const step *doing)
{
    if (doing->kind == STEP_PROBE)
        return doing->sql;
    const char *mended = mend_of(self, doing);
    return mended ? mended : run_block_of(self, doing)->sql;
}

bool candidate_is_mended(const run *owner, const candidate *self)
{
    for (int64_t number = self->first_block; number < candidate_end(self); number++)
        if (mend_of(owner, run_step(owner, number)))
            return true;
    return false;
}

json_t *candidate_plan_as_run(const run *owner, const candidate *self)
{
    json_auto_t *written = plan_to_json(self->plan);
    if (!candidate_is_mended(owner, self))
        return json_incref(written);
    json_t *plan = json_deep_copy(written);
    for (int64_t number = self->first_block; number < candidate_end(self); number++) {
        const step *block = run_step(owner, number);
        if (block->kind == STEP_QUERY)
            field_set_text(plan_block(plan, (size_t)block->block), "sql", run_sql_of(owner, block));
    }
    return plan;
}
