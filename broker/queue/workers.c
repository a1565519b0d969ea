/* Workers joining, reporting and leaving. */
#include "broker/queue/state.h"
#include "common/text.h"
#include <inttypes.h>
#include <math.h>

enum {
    SLOTS_MAX = 4096,
    /* A live worker whose connection broke is back within this time, and keeps its tasks. */
    RECONNECT_GRACE = 650 * MS,
};

worker *dispatcher_worker_at(const dispatcher *self, const peer *who)
{
    worker *each;
    TAILQ_FOREACH (each, queue_workers(self->queue), entry)
        if (peer_equal(&each->peer, who))
            return each;
    return NULL;
}

static worker *worker_with_id(const dispatcher *self, const char *id, role which)
{
    worker *each;
    TAILQ_FOREACH (each, queue_workers(self->queue), entry)
        if (each->role == which && text_equal(each->said.id, id))
            return each;
    return NULL;
}

static lease *worker_lease(const worker *holder, int64_t id)
{
    lease *each;
    TAILQ_FOREACH (each, &holder->leases, entry)
        if (each->id == id)
            return each;
    return NULL;
}

lease *dispatcher_lease_of(const dispatcher *self, const peer *from, const message *sent)
{
    const worker *holder = dispatcher_worker_at(self, from);
    return holder ? worker_lease(holder, field_integer(sent->head, "lease", 0)) : NULL;
}

static void take_back(dispatcher *self, lease *held, bool lost)
{
    task *returned = held->task;
    queue_release(self->queue, &held);
    if (returned)
        retry_task(self, returned, lost);
}

static const char *host_of(const heartbeat *said)
{
    return said->host ? said->host : "";
}

static void remove_worker(dispatcher *self, worker *removed, bool lost)
{
    env_log(self->env, lost ? LEVEL_WARNING : LEVEL_INFO, NULL,
            "%s %.64s:%" PRId64 " %s with %" PRId64 " tasks", role_name(removed->role),
            host_of(&removed->said), removed->said.pid, lost ? "was lost" : "left",
            removed->running);
    while (!TAILQ_EMPTY(&removed->leases))
        take_back(self, TAILQ_FIRST(&removed->leases), lost);
    queue_remove_worker(self->queue, removed);
}

static bool is_own_lease(const dispatcher *self, int64_t id)
{
    return id >= self->first_lease && id < self->next_lease;
}

/* Work that an earlier broker gave out goes on where it is. Work that this broker has taken back
 * does not, but it fills a slot until the worker has stopped it. */
static lease *adopt(dispatcher *self, worker *holder, const char *name, int64_t id)
{
    task *claimed = name && !is_own_lease(self, id) ? self->find(self->find_context, name) : NULL;
    if (!claimed || !claimed->lane || claimed->role != holder->role)
        return queue_grant(self->queue, holder, NULL, id);
    lease *adopted = queue_grant(self->queue, holder, claimed, id);
    note_started(self, claimed, NULL);
    return adopted;
}

static void reconcile(dispatcher *self, worker *holder)
{
    lease *each;
    TAILQ_FOREACH (each, &holder->leases, entry)
        each->listed = false;
    const json_t *tasks = holder->said.tasks;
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
    int64_t mark = holder->said.mark;
    bool is_own_mark = mark >= self->first_lease && mark <= self->next_lease;
    for (lease *next = TAILQ_FIRST(&holder->leases); next;) {
        lease *current = next;
        next = TAILQ_NEXT(current, entry);
        bool was_due = !is_own_lease(self, current->id) || (is_own_mark && current->id < mark);
        if (!current->listed && was_due)
            take_back(self, current, false);
    }
}

static void refuse_worker(dispatcher *self, const peer *from)
{
    metrics_count(self->env->metrics, COUNTER_REFUSALS, KIND_UNAUTHORIZED, 1);
    json_t *error = notice_new(
        KIND_UNAUTHORIZED, "a heartbeat needs a worker id, and the role that its credentials name");
    AUTO_MESSAGE message *refusal = message_with("reply", json_pack("{so}", "error", error));
    env_send(self->env, from, refusal);
}

static worker *find_or_add(dispatcher *self, const peer *from, const heartbeat *said, role which)
{
    worker *known = worker_with_id(self, said->id, which);
    worker *at_peer = dispatcher_worker_at(self, from);
    if (at_peer && at_peer != known)
        remove_worker(self, at_peer, true);
    if (known)
        return known;
    env_log(self->env, LEVEL_INFO, NULL, "%s %.64s:%" PRId64 " joined", role_name(which),
            host_of(said), said->pid);
    return queue_add_worker(self->queue, which);
}

void dispatcher_on_heartbeat(dispatcher *self, const peer *from, const char *granted_role,
                             const json_t *fields)
{
    heartbeat said;
    shape_decode(&heartbeat_shape, fields, &said, (shape_rules){.lenient = true}, NULL);
    role which = role_named(said.role);
    if (!said.id || which == ROLE_COUNT || (granted_role && !text_equal(granted_role, said.role))) {
        shape_release(&heartbeat_shape, &said);
        refuse_worker(self, from);
        return;
    }
    said.slots = said.slots < 0 ? 0 : said.slots > SLOTS_MAX ? SLOTS_MAX : said.slots;
    worker *known = find_or_add(self, from, &said, which);
    shape_release(&heartbeat_shape, &known->said);
    known->said = said;
    known->peer = *from;
    known->heard = self->env->now;
    known->gone_since = 0;
    reconcile(self, known);
}

void dispatcher_on_done(dispatcher *self, lease *held, const message *result)
{
    worker *holder = held->holder;
    task *finished = held->task;
    holder->heard = self->env->now;
    queue_release(self->queue, &held);
    if (!finished)
        return;
    double ms = fmax(0, fmin(field_number(result->head, "ms", 0), INT32_MAX));
    metrics_observe(self->env->metrics, finished->kind, (int64_t)(ms * MS));
    if (!outage_absorbs(self, holder, finished, result))
        finished->handlers->finished(finished, result);
}

void dispatcher_on_goodbye(dispatcher *self, const peer *from)
{
    worker *leaving = dispatcher_worker_at(self, from);
    if (leaving)
        remove_worker(self, leaving, false);
}

void dispatcher_pulse(dispatcher *self, bool idle_too)
{
    AUTO_MESSAGE message *pulse = message_new("pulse");
    field_set_integer(pulse->head, "mark", self->next_lease);
    worker *each;
    TAILQ_FOREACH (each, queue_workers(self->queue), entry)
        if (idle_too || each->running > 0)
            send_to_worker(self, each, pulse);
}

void dispatcher_expire(dispatcher *self)
{
    int64_t now = self->env->now;
    for (worker *next = TAILQ_FIRST(queue_workers(self->queue)); next;) {
        worker *current = next;
        next = TAILQ_NEXT(current, entry);
        bool is_gone = current->gone_since &&
                       (current->running == 0 || now - current->gone_since > RECONNECT_GRACE);
        if (is_gone || now - current->heard > self->env->config.lease)
            remove_worker(self, current, true);
    }
}

void dispatcher_forgive_silence(dispatcher *self)
{
    worker *each;
    TAILQ_FOREACH (each, queue_workers(self->queue), entry) {
        each->heard = self->env->now;
        if (each->gone_since)
            each->gone_since = self->env->now;
    }
}
