/* Workers joining, reporting and leaving. */
#include "broker/budget/budget.h"
#include "broker/core/metrics.h"
#include "broker/core/tasks.h"
#include <math.h>

enum {
    SLOTS_MAX = 4096,
    /* A live worker whose connection broke is back within this time, and keeps its tasks. */
    RECONNECT_GRACE = 2 * SECOND,
    AVOID_UNREACHING_EXECUTOR = 60 * SECOND,
};

worker *worker_at(broker *self, const peer *who)
{
    worker *each;
    TAILQ_FOREACH (each, queue_workers(self->queue), entry) {
        if (peer_equal(&each->peer, who))
            return each;
    }
    return NULL;
}

static worker *worker_with_id(broker *self, const char *id, role which)
{
    worker *each;
    TAILQ_FOREACH (each, queue_workers(self->queue), entry) {
        if (each->role == which && text_equal(field_text(each->heartbeat, "worker"), id))
            return each;
    }
    return NULL;
}

static lease *worker_lease(const worker *holder, int64_t id)
{
    lease *each;
    TAILQ_FOREACH (each, &holder->leases, entry) {
        if (each->id == id)
            return each;
    }
    return NULL;
}

lease *caller_lease(broker *self, const request *asked)
{
    const worker *caller = worker_at(self, &asked->from);
    return caller ? worker_lease(caller, field_integer(asked->body->head, "lease", 0)) : NULL;
}

void worker_send(broker *self, worker *to, const message *outgoing)
{
    if (!broker_send(self, &to->peer, outgoing) && !to->gone_since)
        to->gone_since = self->now;
}

static void take_back(broker *self, lease *held, bool lost)
{
    assignment *returned = (assignment *)held->task;
    queue_release(self->queue, &held);
    if (returned)
        assignment_retry(self, returned, lost);
}

static void remove_worker(broker *self, worker *removed, bool lost)
{
    broker_log(
        self, lost ? LEVEL_WARNING : LEVEL_INFO, NULL, "%s %.64s:%" PRId64 " %s with %d tasks",
        role_name(removed->role), field_text_or(removed->heartbeat, "host", ""),
        field_integer(removed->heartbeat, "pid", 0), lost ? "was lost" : "left", removed->running);
    while (!TAILQ_EMPTY(&removed->leases))
        take_back(self, TAILQ_FIRST(&removed->leases), lost);
    queue_remove_worker(self->queue, removed);
}

static bool is_own_lease(const broker *self, int64_t id)
{
    return id >= self->first_lease && id < self->next_lease;
}

/* Work that an earlier broker gave out goes on where it is. Work that this broker has taken back
 * does not, but it fills a slot until the worker has stopped it. */
static lease *adopt(broker *self, worker *holder, const char *name, int64_t id)
{
    assignment *claimed = name && !is_own_lease(self, id) ? assignment_named(self, name) : NULL;
    if (!claimed || !claimed->task.lane || claimed->task.role != holder->role)
        return queue_grant(self->queue, holder, NULL, id);
    lease *adopted = queue_grant(self->queue, holder, &claimed->task, id);
    assignment_mark_running(self, claimed);
    return adopted;
}

static void reconcile(broker *self, worker *holder, const json_t *heartbeat)
{
    lease *each;
    TAILQ_FOREACH (each, &holder->leases, entry)
        each->listed = false;
    const json_t *tasks = field(heartbeat, "tasks");
    for (size_t i = 0; i < json_array_size(tasks) && i < 2 * (size_t)SLOTS_MAX; i++) {
        const json_t *pair = json_array_get(tasks, i);
        int64_t id = json_integer_value(json_array_get(pair, 1));
        lease *held = worker_lease(holder, id);
        if (!held)
            held = adopt(self, holder, json_string_value(json_array_get(pair, 0)), id);
        held->listed = true;
        if (!held->task)
            send_cancel(self, held);
    }

    /* Messages keep their order, so a task sent before the mark has arrived or never will. */
    int64_t mark = field_integer(heartbeat, "mark", 0);
    bool is_own_mark = mark >= self->first_lease && mark <= self->next_lease;
    for (lease *next = TAILQ_FIRST(&holder->leases); next;) {
        lease *current = next;
        next = TAILQ_NEXT(current, entry);
        bool was_due = !is_own_lease(self, current->id) || (is_own_mark && current->id < mark);
        if (!current->listed && was_due)
            take_back(self, current, false);
    }
}

static void refuse_worker(broker *self, const peer *from, const char *reason)
{
    metrics_count(self->metrics, COUNTER_REFUSALS, KIND_UNAUTHORIZED, 1);
    AUTO_MESSAGE message *refusal = message_with(
        "reply", json_pack("{so}", "error", notice_new(KIND_UNAUTHORIZED, "%s", reason)));
    broker_send(self, from, refusal);
}

void worker_on_heartbeat(broker *self, const peer *from, const char *granted_role,
                         json_t *heartbeat)
{
    const char *id = field_text(heartbeat, "worker");
    role which = role_named(field_text(heartbeat, "role"));
    if (!id || which == ROLE_COUNT ||
        (granted_role && !text_equal(granted_role, role_name(which)))) {
        refuse_worker(self, from,
                      "a heartbeat needs a worker id, and the role that its credentials name");
        return;
    }
    worker *known = worker_with_id(self, id, which);
    worker *at_peer = worker_at(self, from);
    if (at_peer && at_peer != known)
        remove_worker(self, at_peer, true);
    if (!known) {
        known = queue_add_worker(self->queue, which);
        broker_log(self, LEVEL_INFO, NULL, "%s %.64s:%" PRId64 " joined", role_name(which),
                   field_text_or(heartbeat, "host", ""), field_integer(heartbeat, "pid", 0));
    }
    int64_t slots = field_integer(heartbeat, "slots", 1);
    json_decref(known->heartbeat);
    known->heartbeat = json_incref(heartbeat);
    known->peer = *from;
    known->slots = slots < 0 ? 0 : slots > SLOTS_MAX ? SLOTS_MAX : (int)slots;
    known->draining = field_flag(heartbeat, "draining");
    known->heard = self->now;
    known->gone_since = 0;
    reconcile(self, known, heartbeat);
}

/* Tells whether another executor is left to try. */
static bool try_elsewhere(broker *self, worker *failed, assignment *finished)
{
    task *retried = &finished->task;
    if (!retried->tried)
        retried->tried = json_object();
    field_set_flag(retried->tried, field_text(failed->heartbeat, "worker"), true);
    if (field(retried->source, "id"))
        field_set_integer(failed->unreachable, field_text(retried->source, "id"),
                          self->now + AVOID_UNREACHING_EXECUTOR);
    if (!queue_can_serve(self->queue, retried))
        return false;
    assignment_retry(self, finished, false);
    return true;
}

void worker_on_done(broker *self, const peer *from, const message *result)
{
    worker *holder = worker_at(self, from);
    lease *held = holder ? worker_lease(holder, field_integer(result->head, "lease", 0)) : NULL;
    if (!held)
        return;
    holder->heard = self->now;
    if (holder->role == ROLE_PLANNER)
        permits_settle(self, held, field(result->head, "usage"));
    assignment *finished = (assignment *)held->task;
    queue_release(self->queue, &held);
    if (!finished)
        return;
    metrics_observe(
        self->metrics, assignment_kind(finished),
        (int64_t)fmax(0, fmin(field_number(result->head, "ms", 0) * MS, INT32_MAX * (double)MS)));
    bool unreachable =
        holder->role == ROLE_EXECUTOR && field_flag(field(result->head, "error"), "unreachable");
    if (!unreachable || !try_elsewhere(self, holder, finished))
        assignment_finish(self, finished, result);
}

void worker_on_goodbye(broker *self, const peer *from)
{
    worker *leaving = worker_at(self, from);
    if (leaving)
        remove_worker(self, leaving, false);
}

void workers_pulse(broker *self)
{
    AUTO_MESSAGE message *pulse = message_new("pulse");
    field_set_integer(pulse->head, "mark", self->next_lease);
    worker *each;
    TAILQ_FOREACH (each, queue_workers(self->queue), entry)
        worker_send(self, each, pulse);
}

void workers_expire(broker *self)
{
    for (worker *next = TAILQ_FIRST(queue_workers(self->queue)); next;) {
        worker *current = next;
        next = TAILQ_NEXT(current, entry);
        bool is_gone = current->gone_since &&
                       (current->running == 0 || self->now - current->gone_since > RECONNECT_GRACE);
        if (is_gone || self->now - current->heard > self->config.lease)
            remove_worker(self, current, true);
    }
}

void workers_forgive_silence(broker *self)
{
    worker *each;
    TAILQ_FOREACH (each, queue_workers(self->queue), entry) {
        each->heard = self->now;
        if (each->gone_since)
            each->gone_since = self->now;
    }
}
