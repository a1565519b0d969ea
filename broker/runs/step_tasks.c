/* Gives each ready step a task, and follows what becomes of it. */
#include "broker/runs/logic/probes.h"
#include "broker/runs/state.h"
#include "proto/ability.h"

static active_run *active_of(const task *self)
{
    return ((const step_task *)self)->active;
}

static void started(task *self, const message *sent)
{
    (void)sent;
    step *doing = step_of((step_task *)self);
    step_move(active_of(self)->run, doing, STEP_RUNNING, NULL);
    ((step_task *)self)->is_unaudited = self->role == ROLE_EXECUTOR;
    waiters_report_progress(active_of(self));
}

static void returned(task *self)
{
    step *doing = step_of((step_task *)self);
    step_task_audit_unfinished((step_task *)self);
    doing->losses = self->losses;
    if (doing->state == STEP_RUNNING)
        step_move(active_of(self)->run, doing, STEP_READY, NULL);
    active_changed(active_of(self));
}

bool runs_have_memory(const runs *self)
{
    return self->held_bytes < self->on.env->config.held_bytes;
}

/* A run that already holds results goes on, since only its end gives the memory back.
 * So does a tenant that holds next to nothing, since it is not the cause. */
static bool must_park(const task *self)
{
    const active_run *active = active_of(self);
    const step *doing = step_of((const step_task *)self);
    return !runs_have_memory(active->owner) && active->held.count == 0 &&
           doing->kind == STEP_QUERY && run_block_of(active->run, doing)->is_read &&
           active->load->held_bytes > active->owner->on.env->config.held_bytes / 64;
}

static bool may_spend(const task *self, int64_t tokens, failure *why)
{
    int64_t most = active_of(self)->owner->on.env->config.max_run_tokens;
    int64_t used = active_of(self)->run->tokens;
    return used + tokens <= most ||
           fail(why, KIND_BUDGET_EXCEEDED,
                "a run may use %" PRId64
                " model tokens (ASKQ_MAX_RUN_TOKENS); this one has used or "
                "reserved %" PRId64 " and needs up to %" PRId64 " more",
                most, used, tokens);
}

static void spent(task *self, int64_t tokens)
{
    active_of(self)->run->tokens += tokens;
    active_changed(active_of(self));
}

static void delay_changed(task *self)
{
    waiters_report_progress(active_of(self));
}

static void cached(task *self, const char *key)
{
    text_list_add(&active_of(self)->run->cached, key);
    active_changed(active_of(self));
}

static const task_handlers handlers = {
    .describe = step_task_describe,
    .finished = step_task_finished,
    .started = started,
    .returned = returned,
    .must_park = must_park,
    .may_spend = may_spend,
    .spent = spent,
    .delay_changed = delay_changed,
    .cached = cached,
};

/* An older sandbox would group such times in UTC, and add up money by joining its text. */
static bool needs_local_values(const run *owner, const step *python)
{
    bool has_zone = owner->timezone && !text_equal(owner->timezone, "UTC");
    for (size_t i = 0; i < python->inputs.count; i++) {
        const step_output *input = run_input(owner, python->inputs.items[i]);
        if (input->meanings)
            return true;
        size_t index;
        json_t *type;
        json_array_foreach (input->types, index, type)
            if (has_zone && text_equal(json_string_value(type), "timestamptz"))
                return true;
    }
    return false;
}

static void start(active_run *active, int64_t number)
{
    const runs *self = active->owner;
    const run *owner = active->run;
    step *ready = run_step(owner, number);
    const step_traits *traits = step_traits_of(ready->kind);
    const source *subject = step_prepare_source(active, ready);
    if (!subject)
        return;
    step_task *made = NEW(step_task);
    *made =
        (step_task){source_task(subject, traits->role, traits->task), active, number, NULL, false};
    made->task.handlers = &handlers;
    if (ready->kind == STEP_PYTHON && needs_local_values(owner, ready))
        made->task.ability = ABILITY_LOCAL_VALUES;
    /* Schedules take their turns as one user, so a crowd of them keeps nobody waiting. */
    made->task.user = owner->request.schedule ? "/schedules" : owner->user;
    made->task.spender = traits->role == ROLE_PLANNER ? owner->user : NULL;
    made->task.waits_for_source =
        traits->role == ROLE_EXECUTOR || (traits->role == ROLE_PLANNER && !traits->is_optional);
    /* A task has one ability. Without this one, an executor would only refuse the query. */
    if (traits->role == ROLE_EXECUTOR && owner->request.params && !made->task.ability)
        made->task.ability = ABILITY_PARAMS;
    made->task.for_owner = text_equal(owner->user, OWNER_USER);
    if (ready->kind == STEP_PLAN &&
        candidate_first_probe(owner, &owner->candidates.items[ready->candidate]) < number)
        made->task.ability = ABILITY_PROBES;
    if (step_plans_across(owner, ready))
        made->task.ability = ABILITY_OTHERS;
    made->task.urgent = owner->started;
    made->task.losses = ready->losses;
    made->task.queued = self->on.env->now;
    ready->task = &made->task;
    queue_push(dispatcher_queue(self->on.workers), &made->task);
}

void step_tasks_start_ready(active_run *active)
{
    for (size_t i = 0; i < active->run->steps.count; i++) {
        const step *each = &active->run->steps.items[i];
        if (each->state == STEP_READY && !each->task)
            start(active, (int64_t)i);
    }
}
