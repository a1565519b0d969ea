#include "broker/core/tasks.h"
#include "broker/core/metrics.h"
#include "common/clock.h"
#include "proto/plan.h"

static const struct {
    const char *kind;
    role role;
} item_kinds[WORK_STEPS] = {
    [WORK_PLAN] = {"plan", ROLE_PLANNER},       [WORK_CHECK] = {"check", ROLE_EXECUTOR},
    [WORK_COMPILE] = {"compile", ROLE_SANDBOX}, [WORK_CRITIQUE] = {"critique", ROLE_PLANNER},
    [WORK_CAPTION] = {"caption", ROLE_PLANNER},
};

static role role_for(const candidate *owner, size_t item)
{
    if (item < WORK_STEPS)
        return item_kinds[item].role;
    return block_is_query(plan_block(owner->plan, item - WORK_STEPS)) ? ROLE_EXECUTOR
                                                                      : ROLE_SANDBOX;
}

const char *assignment_kind(const assignment *self)
{
    if (self->job)
        return field_text(self->job->body->head, "kind");
    if (self->item < WORK_STEPS)
        return item_kinds[self->item].kind;
    return self->task.role == ROLE_EXECUTOR ? "query" : "python";
}

work *assignment_work(const assignment *self)
{
    return &self->run->run->candidates[self->candidate].items[self->item];
}

/* The deadline tells a run from an earlier one with its id, and from itself before a retry. */
short_text assignment_name(const assignment *self)
{
    if (self->job)
        return short_format("job");
    const run *owner = self->run->run;
    return short_format("%s/%zu/%zu/%" PRIx64, owner->id, self->candidate, self->item,
                        owner->deadline);
}

assignment *assignment_named(broker *self, const char *name)
{
    const active_run *active = active_find(self, short_format("%.*s", RUN_ID_SIZE, name).text);
    for (size_t i = 0; active && i < active->run->candidate_count; i++) {
        const candidate *each = &active->run->candidates[i];
        for (size_t item = 0; item < each->item_count; item++) {
            assignment *found = (assignment *)each->items[item].task;
            if (found && text_equal(assignment_name(found).text, name))
                return found;
        }
    }
    return NULL;
}

static void start_item(broker *self, active_run *active, size_t candidate_index, size_t item)
{
    const run *owner = active->run;
    assignment *started = NEW(assignment);
    *started = (assignment){.run = active, .candidate = candidate_index, .item = item};
    work *wanted = assignment_work(started);
    started->task = (task){
        .role = role_for(&owner->candidates[candidate_index], item),
        .tenant = owner->tenant,
        .source = active->source,
        .urgent = owner->started,
        .alone = wanted->losses >= LOSSES_BEFORE_ISOLATION,
        .queued = self->now,
    };
    wanted->task = &started->task;
    queue_push(self->queue, &started->task);
}

void tasks_start_wanted(broker *self, active_run *active)
{
    for (size_t i = 0; i < active->run->candidate_count; i++) {
        const candidate *each = &active->run->candidates[i];
        for (size_t item = 0; item < each->item_count; item++) {
            if (each->items[item].state == WORK_WANTED && !each->items[item].task)
                start_item(self, active, i, item);
        }
    }
}

void send_cancel(broker *self, const lease *held)
{
    AUTO_MESSAGE message *cancel = message_new("cancel");
    field_set_integer(cancel->head, "lease", held->id);
    worker_send(self, held->holder, cancel);
}

void assignment_drop(broker *self, assignment *dropped)
{
    if (dropped->task.lane)
        queue_withdraw(self->queue, &dropped->task);
    if (dropped->task.lease) {
        dropped->task.lease->task = NULL;
        send_cancel(self, dropped->task.lease);
    }
    if (dropped->list)
        TAILQ_REMOVE(dropped->list, dropped, entry);
    if (dropped->run) {
        assignment_work(dropped)->task = NULL;
        assignment_work(dropped)->running = false;
    }
    job_free(&dropped->job);
    json_decref(dropped->storing);
    json_decref(dropped->task.tried);
    free(dropped);
}

static void drop_tasks(broker *self, active_run *active, bool wanted_too)
{
    for (size_t i = 0; i < active->run->candidate_count; i++) {
        const candidate *each = &active->run->candidates[i];
        for (const work *item = each->items; item < each->items + each->item_count; item++) {
            if (item->task && (wanted_too || item->state != WORK_WANTED))
                assignment_drop(self, (assignment *)item->task);
        }
    }
}

void tasks_drop_unwanted(broker *self, active_run *active)
{
    drop_tasks(self, active, false);
}

void tasks_drop_all(broker *self, active_run *active)
{
    drop_tasks(self, active, true);
}

const char *tasks_missing_role(broker *self, const active_run *active)
{
    for (size_t i = 0; i < active->run->candidate_count; i++) {
        const candidate *each = &active->run->candidates[i];
        for (const work *item = each->items; item < each->items + each->item_count; item++) {
            if (item->task && item->task->lane && !queue_can_serve(self->queue, item->task))
                return role_name(item->task->role);
        }
    }
    return NULL;
}

bool tasks_wait_for_provider(const broker *self, const active_run *active)
{
    for (size_t i = 0; i < active->run->candidate_count; i++) {
        const candidate *each = &active->run->candidates[i];
        for (const work *item = each->items; item < each->items + each->item_count; item++) {
            if (item->task && item->task->lease && item->task->lease->wait_until > self->now)
                return true;
        }
    }
    return false;
}

void assignment_finish(broker *self, assignment *finished, const message *result)
{
    if (finished->run) {
        results_accept(self, finished, result);
        return;
    }
    job *done = finished->job;
    finished->job = NULL;
    assignment_drop(self, finished);
    done->finish(self, done->asker, done->context, result);
    job_free(&done);
}

void assignment_fail(broker *self, assignment *failed, json_t *error)
{
    AUTO_MESSAGE message *result = message_with("done", json_pack("{so}", "error", error));
    assignment_finish(self, failed, result);
}

void assignment_retry(broker *self, assignment *retried, bool lost)
{
    int *losses = retried->job ? &retried->job->losses : &assignment_work(retried)->losses;
    if (lost && *losses + 1 >= ATTEMPTS_MAX) {
        assignment_fail(
            self, retried,
            notice_new(KIND_WORKER_LOST,
                       "its %s worker was lost in each of %d attempts at the %s task, the "
                       "last time with no other task on it",
                       role_name(retried->task.role), ATTEMPTS_MAX, assignment_kind(retried)));
        return;
    }
    metrics_count(self->metrics, COUNTER_RETRIES, lost ? "worker_lost" : "returned", 1);
    *losses += lost;
    retried->task.alone = *losses >= LOSSES_BEFORE_ISOLATION;
    retried->task.urgent = true;
    queue_push(self->queue, &retried->task);
    if (retried->run) {
        assignment_work(retried)->running = false;
        active_changed(self, retried->run);
    }
}

void assignment_mark_running(broker *self, assignment *started)
{
    metrics_observe(self->metrics, "queue", self->now - started->task.queued);
    if (!started->run)
        return;
    started->run->run->started = true;
    assignment_work(started)->running = true;
    if (!started->run->list)
        active_report_progress(self, started->run);
}

static void audit_query(broker *self, const assignment *sent, const message *body)
{
    const run *owner = sent->run->run;
    json_auto_t *entry = json_object();
    field_set_text(entry, "time", clock_format(self->now).text);
    field_set_text(entry, "tenant", owner->tenant);
    field_set_text(entry, "user", owner->user);
    field_set_text(entry, "run", owner->id);
    field_set(entry, "db", field(owner->request, "db"));
    field_set(entry, "by_model", field(body->head, "by_model"));
    field_set(entry, "sql", field(body->head, "sql"));
    self->outlet.audit(self->outlet.context, entry);
}

static void give(broker *self, assignment *given, worker *holder)
{
    AUTO_MESSAGE message *made = given->job ? NULL : task_message(self, given);
    message *body = given->job ? given->job->body : made;
    if (message_body_size(body) > WORKER_BODY_MAX_BYTES) {
        assignment_fail(self, given,
                        notice_new(KIND_EXECUTION_FAILED,
                                   "the block's inputs are over %d MiB in all",
                                   WORKER_BODY_MAX_BYTES >> 20));
        return;
    }
    const lease *granted = queue_grant(self->queue, holder, &given->task, self->next_lease++);
    field_set_text(body->head, "name", assignment_name(given).text);
    field_set_integer(body->head, "lease", granted->id);
    if (given->run && text_equal(assignment_kind(given), "query"))
        audit_query(self, given, body);
    worker_send(self, holder, body);
    if (holder->gone_since) {
        /* It never left, so it costs no attempt. */
        lease *unused = given->task.lease;
        queue_release(self->queue, &unused);
        assignment_retry(self, given, false);
        return;
    }
    assignment_mark_running(self, given);
}

/* A run that already holds results goes on, since only its end gives the memory back.
 * So does a tenant that holds next to nothing, since it is not the cause. */
static bool must_wait_for_memory(const broker *self, const assignment *next)
{
    return self->held_bytes >= self->config.held_bytes && next->run && next->run->held_count == 0 &&
           assignment_feeds_python(next) &&
           field_integer(self->held_by_tenant, next->task.tenant, 0) > self->config.held_bytes / 64;
}

static void park(broker *self, assignment *next)
{
    queue_withdraw(self->queue, &next->task);
    next->list = &self->parked;
    TAILQ_INSERT_TAIL(&self->parked, next, entry);
}

static void unpark_all(broker *self)
{
    for (assignment *first; (first = TAILQ_FIRST(&self->parked));) {
        TAILQ_REMOVE(&self->parked, first, entry);
        first->list = NULL;
        first->task.urgent = true;
        queue_push(self->queue, &first->task);
    }
}

void tasks_dispatch(broker *self)
{
    if (self->held_bytes < self->config.held_bytes)
        unpark_all(self);
    bool many_sources = json_object_size(self->sources_by_id) > 1;
    for (role which = 0; which < ROLE_COUNT; which++) {
        worker *holder;
        for (task *next;
             (next = queue_next(self->queue, which, many_sources, self->now, &holder));) {
            if (must_wait_for_memory(self, (assignment *)next))
                park(self, (assignment *)next);
            else
                give(self, (assignment *)next, holder);
        }
    }
}
