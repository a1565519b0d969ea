/* Brings the unfinished runs into line with a change of grants. */
#include "broker/runs/state.h"

/* The documents that these tasks name are gone. They start again once there are new ones. */
static void withdraw_tasks(active_run *active, const char *source_id)
{
    for (size_t i = 0; i < active->run->steps.count; i++) {
        step *each = &active->run->steps.items[i];
        if (!each->task || each->task->role == ROLE_SANDBOX ||
            (!text_equal(each->task->source_id, source_id) &&
             !step_plans_across(active->run, each)))
            continue;
        dispatcher_withdraw(active->owner->on.workers, each->task);
        free(each->task);
        each->task = NULL;
        if (each->state == STEP_RUNNING)
            step_move(active->run, each, STEP_READY, NULL);
    }
}

/* As any other run does: for a worker until its deadline, and for a database with patience. */
static bool waits_out(const active_run *active, const failure *trouble)
{
    const broker_env *env = active->owner->on.env;
    return failure_is(trouble, KIND_OVERLOADED) ||
           (failure_is(trouble, KIND_SOURCE_UNAVAILABLE) &&
            env->now - active->troubled_since < env->config.source_patience);
}

static void review(active_run *active, const char *source_id, const char *grants,
                   const failure *trouble)
{
    const runs *self = active->owner;
    if (!active_keeps_access(active))
        return;
    const source_access *used = run_access_to(active->run, source_id);
    if (!used || !used->grants)
        return;
    if (!source_under(self->on.known, used))
        withdraw_tasks(active, source_id);
    if (!active_awaits_source(active))
        return;
    bool is_troubled = trouble && text_equal(used->grants, grants);
    if (is_troubled && !active->troubled_since)
        active->troubled_since = self->on.env->now;
    if (is_troubled && !waits_out(active, trouble)) {
        active_stop(active, trouble);
        return;
    }
    step_tasks_start_ready(active);
    if (!active_awaits_source(active))
        active->troubled_since = 0;
}

void runs_review_access(void *context, const char *source_id, const char *grants,
                        const failure *trouble)
{
    runs *self = context;
    for (active_run *each = zhashx_first(self->active); each; each = zhashx_next(self->active))
        if (!each->run->finished &&
            (text_equal(each->run->source_id, source_id) || run_access_to(each->run, source_id)))
            review(each, source_id, grants, trouble);
}
