/* Tells the audit log of every query that reaches a source. */
#include "broker/runs/logic/mends.h"
#include "broker/runs/state.h"

static void audit_query(const active_run *active, const char *sql)
{
    const broker_env *env = active->owner->on.env;
    const run *owner = active->run;
    audit_entry entry = {
        .time = env->now,
        .tenant = owner->tenant,
        .user = owner->user,
        .run = owner->id,
        .db = owner->request.db,
        .by_model = owner->request.question != NULL,
        .sql = sql,
        .params = owner->request.params,
    };
    env->outlet.audit(env->outlet.context, &entry);
}

void step_task_audit_start(const step_task *started)
{
    const step *doing = step_of(started);
    if (doing->kind == STEP_QUERY || doing->kind == STEP_PROBE)
        audit_query(started->active, run_sql_of(started->active->run, doing));
}

void step_task_audit_result(const step_task *finished, const step_result *result)
{
    if (step_of(finished)->kind != STEP_QUERY)
        return;
    for (size_t i = 0; i < result->looks.count; i++)
        audit_query(finished->active, result->looks.items[i]);
    for (size_t i = 0; i < result->mends.count; i++)
        if (result->mends.items[i].sql)
            audit_query(finished->active, result->mends.items[i].sql);
}
