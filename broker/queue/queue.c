/* Keeps the lanes, workers and leases. */
#include "broker/queue/lanes.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <assert.h>
#include <stdlib.h>

static const shape_field heartbeat_fields[] = {
    {"worker", AS_TEXT(heartbeat, id)},
    {"role", AS_TEXT(heartbeat, role)},
    {"host", AS_TEXT(heartbeat, host)},
    {"pid", AS_INTEGER(heartbeat, pid)},
    {"site", AS_TEXT(heartbeat, site)},
    {"slots", AS_INTEGER(heartbeat, slots), .fallback = 1},
    {"draining", AS_FLAG(heartbeat, draining)},
    {"traces", AS_FLAG(heartbeat, traces)},
    {"abilities", AS_TEXTS(heartbeat, abilities)},
    {"mark", AS_INTEGER(heartbeat, mark)},
    {"tasks", AS_JSON(heartbeat, tasks)},
};
const shape heartbeat_shape = {SHAPE_OF(heartbeat, heartbeat_fields)};

queue *queue_new(void)
{
    queue *self = NEW(queue);
    TAILQ_INIT(&self->workers);
    TAILQ_INIT(&self->parked);
    TAILQ_INIT(&self->holds);
    TAILQ_INIT(&self->apart.waiting);
    for (role which = 0; which < ROLE_COUNT; which++)
        TAILQ_INIT(&self->tenants[which]);
    return self;
}

void queue_destroy(queue **self)
{
    if (!*self)
        return;
    for (worker *first; (first = TAILQ_FIRST(&(*self)->workers));) {
        for (lease *held; (held = TAILQ_FIRST(&first->leases));)
            queue_release(*self, &held);
        queue_remove_worker(*self, first);
    }
    for (role which = 0; which < ROLE_COUNT; which++)
        assert(TAILQ_EMPTY(&(*self)->tenants[which]));
    assert(TAILQ_EMPTY(&(*self)->parked));
    for (hold *next = TAILQ_FIRST(&(*self)->holds), *ended; (ended = next); free(ended))
        next = TAILQ_NEXT(ended, entry);
    free(*self);
    *self = NULL;
}

worker_list *queue_workers(queue *self)
{
    return &self->workers;
}

worker *queue_add_worker(queue *self, role which)
{
    worker *added = NEW(worker);
    added->role = which;
    added->unreachable = json_object();
    TAILQ_INIT(&added->leases);
    TAILQ_INSERT_TAIL(&self->workers, added, entry);
    return added;
}

void queue_remove_worker(queue *self, worker *removed)
{
    assert(TAILQ_EMPTY(&removed->leases));
    TAILQ_REMOVE(&self->workers, removed, entry);
    shape_release(&heartbeat_shape, &removed->said);
    json_decref(removed->unreachable);
    free(removed);
}

static tenant_lanes *open_tenant(queue *self, const task *waiting)
{
    tenant_lanes *found;
    TAILQ_FOREACH (found, &self->tenants[waiting->role], entry)
        if (text_equal(found->name, waiting->tenant))
            return found;
    found = NEW(tenant_lanes);
    found->name = text_copy(waiting->tenant);
    found->role = waiting->role;
    TAILQ_INIT(&found->lanes);
    TAILQ_INIT(&found->users);
    TAILQ_INIT(&found->sources);
    TAILQ_INSERT_TAIL(&self->tenants[waiting->role], found, entry);
    return found;
}

static share *join_share(share_list *shares, const char *name)
{
    share *found;
    TAILQ_FOREACH (found, shares, entry)
        if (text_equal(found->name, name))
            break;
    if (!found) {
        found = NEW(share);
        found->name = text_copy(name);
        TAILQ_INSERT_TAIL(shares, found, entry);
    }
    found->lane_count++;
    return found;
}

static void leave_share(share_list *shares, share *left)
{
    if (--left->lane_count > 0)
        return;
    TAILQ_REMOVE(shares, left, entry);
    free(left->name);
    free(left);
}

static lane *open_lane(queue *self, const task *waiting)
{
    tenant_lanes *owner = open_tenant(self, waiting);
    const char *user = waiting->user ? waiting->user : "";
    lane *found;
    TAILQ_FOREACH (found, &owner->lanes, entry)
        if (text_equal(found->source->name, waiting->source_id) &&
            text_equal(found->user->name, user) &&
            found->waits_for_source == waiting->waits_for_source)
            return found;
    found = NEW(lane);
    found->owner = owner;
    found->user = join_share(&owner->users, user);
    found->source = join_share(&owner->sources, waiting->source_id);
    found->waits_for_source = waiting->waits_for_source;
    TAILQ_INIT(&found->waiting);
    TAILQ_INIT(&found->suspects);
    TAILQ_INSERT_TAIL(&owner->lanes, found, entry);
    return found;
}

static void close_lane_if_idle(queue *self, lane *used)
{
    if (used->depth > 0 || used->running > 0 || used == &self->apart)
        return;
    tenant_lanes *owner = used->owner;
    TAILQ_REMOVE(&owner->lanes, used, entry);
    leave_share(&owner->users, used->user);
    leave_share(&owner->sources, used->source);
    free(used);
    if (!TAILQ_EMPTY(&owner->lanes))
        return;
    TAILQ_REMOVE(&self->tenants[owner->role], owner, entry);
    free(owner->name);
    free(owner);
}

static void push_urgent(lane *target, task *waiting)
{
    if (target->last_urgent)
        TAILQ_INSERT_AFTER(&target->waiting, target->last_urgent, waiting, entry);
    else
        TAILQ_INSERT_HEAD(&target->waiting, waiting, entry);
    target->last_urgent = waiting;
}

void queue_push(queue *self, task *waiting)
{
    assert(!waiting->lane && !waiting->lease && !waiting->parked);
    lane *target = open_lane(self, waiting);
    if (task_is_suspect(waiting))
        TAILQ_INSERT_TAIL(&target->suspects, waiting, entry);
    else if (waiting->urgent)
        push_urgent(target, waiting);
    else
        TAILQ_INSERT_TAIL(&target->waiting, waiting, entry);
    self->suspect_count[waiting->role] += task_is_suspect(waiting);
    target->depth++;
    waiting->lane = target;
}

static void leave_lane(queue *self, task *waiting)
{
    lane *left = waiting->lane;
    if (left->last_urgent == waiting)
        left->last_urgent = TAILQ_PREV(waiting, task_list, entry);
    if (task_is_suspect(waiting))
        TAILQ_REMOVE(&left->suspects, waiting, entry);
    else
        TAILQ_REMOVE(&left->waiting, waiting, entry);
    self->suspect_count[waiting->role] -= task_is_suspect(waiting);
    left->depth--;
    waiting->lane = NULL;
    close_lane_if_idle(self, left);
}

void queue_withdraw(queue *self, task *waiting)
{
    assert(waiting->parked != (waiting->lane != NULL));
    if (waiting->parked)
        TAILQ_REMOVE(&self->parked, waiting, entry);
    else
        leave_lane(self, waiting);
    waiting->parked = false;
}

void queue_set_apart(queue *self, task *waiting)
{
    queue_withdraw(self, waiting);
    waiting->losses = 0; /* so it is no suspect, which has a list of its own */
    TAILQ_INSERT_TAIL(&self->apart.waiting, waiting, entry);
    self->apart.depth++;
    waiting->lane = &self->apart;
}

void queue_park(queue *self, task *waiting)
{
    queue_withdraw(self, waiting);
    TAILQ_INSERT_TAIL(&self->parked, waiting, entry);
    waiting->parked = true;
}

void queue_unpark(queue *self, task *parked)
{
    assert(parked->parked);
    queue_withdraw(self, parked);
    parked->urgent = true;
    queue_push(self, parked);
}

void queue_unpark_all(queue *self)
{
    while (!TAILQ_EMPTY(&self->parked))
        queue_unpark(self, TAILQ_FIRST(&self->parked));
}

static void count_running(lane *used, int64_t change)
{
    used->running += change;
    used->user->running += change;
    used->source->running += change;
    used->owner->running += change;
}

static void end_turn(queue *self, lane *served)
{
    served->user->last_turn = ++self->turns;
    tenant_lanes *owner = served->owner;
    TAILQ_REMOVE(&owner->lanes, served, entry);
    TAILQ_INSERT_TAIL(&owner->lanes, served, entry);
    TAILQ_REMOVE(&self->tenants[owner->role], owner, entry);
    TAILQ_INSERT_TAIL(&self->tenants[owner->role], owner, entry);
}

lease *queue_grant(queue *self, worker *holder, task *waiting, int64_t id)
{
    lease *granted = NEW(lease);
    *granted = (lease){.id = id, .holder = holder, .task = waiting};
    TAILQ_INSERT_TAIL(&holder->leases, granted, entry);
    holder->running++;
    if (waiting) {
        assert(waiting->lane && waiting->role == holder->role);
        granted->lane = waiting->lane;
        granted->for_owner = waiting->for_owner;
        if (waiting->spender)
            SET_CHARS(granted->spender, waiting->spender);
        granted->alone = task_is_suspect(waiting);
        count_running(granted->lane, 1);
        queue_withdraw(self, waiting);
        waiting->lease = granted;
        end_turn(self, granted->lane);
    }
    return granted;
}

void queue_release(queue *self, lease **released)
{
    lease *ended = *released;
    *released = NULL;
    if (ended->task)
        ended->task->lease = NULL;
    if (ended->lane) {
        count_running(ended->lane, -1);
        close_lane_if_idle(self, ended->lane);
    }
    TAILQ_REMOVE(&ended->holder->leases, ended, entry);
    ended->holder->running--;
    free(ended);
}

const char *lease_tenant(const lease *self)
{
    return self->lane ? self->lane->owner->name : NULL;
}
