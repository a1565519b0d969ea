#include "broker/queue/outages.h"
#include "broker/runs/logic/advance.h"
#include "broker/runs/logic/format_1.h"
#include "broker/runs/state.h"
#include <assert.h>

active_run *active_find(const runs *self, const char *id)
{
    return zhashx_lookup(self->active, id);
}

bool run_is_active(const runs *self, const char *id)
{
    return active_find(self, id) != NULL;
}

tenant_load *load_of_tenant(runs *self, const char *name)
{
    tenant_load *load = zhashx_lookup(self->loads, name);
    if (!load) {
        load = NEW(tenant_load);
        zhashx_insert(self->loads, name, load);
    }
    return load;
}

active_run *active_new(runs *self, run *added)
{
    active_run *active = NEW(active_run);
    active->owner = self;
    active->run = added;
    active->load = load_of_tenant(self, added->tenant);
    active->load->runs++;
    TAILQ_INIT(&active->waiters);
    int duplicate = zhashx_insert(self->active, added->id, active);
    assert(!duplicate);
    if (added->deadline < self->earliest_deadline)
        self->earliest_deadline = added->deadline;
    return active;
}

void active_move_to(active_run *active, run_list *list)
{
    if (active->list)
        TAILQ_REMOVE(active->list, active, entry);
    active->list = list;
    if (list)
        TAILQ_INSERT_TAIL(list, active, entry);
}

static void drop_tasks(active_run *active, bool open_too)
{
    for (size_t i = 0; i < active->run->steps.count; i++) {
        step *each = &active->run->steps.items[i];
        if (each->task && (open_too || !step_is_open(each))) {
            step_task_audit_unfinished((step_task *)each->task);
            dispatcher_withdraw(active->owner->on.workers, each->task);
            free(each->task);
            each->task = NULL;
        }
    }
}

static void count_held(const active_run *active, int64_t change)
{
    active->owner->held_bytes += change;
    active->load->held_bytes += change;
    assert(active->load->held_bytes >= 0);
}

void active_free(active_run *active)
{
    drop_tasks(active, true);
    active_move_to(active, NULL);
    zhashx_delete(active->owner->active, active->run->id);
    active->load->runs--;
    for (size_t i = 0; i < active->held.count; i++) {
        count_held(active, -(int64_t)bytes_size(active->held.items[i].content));
        bytes_release(&active->held.items[i].content);
    }
    free(active->held.items);
    run_destroy(&active->run);
    free(active);
}

void active_changed(active_run *active)
{
    runs *self = active->owner;
    if (!active->run->finished && (active->outputs_loading == 0 || active->run->stop))
        run_advance(active->run, self->on.env->now);
    drop_tasks(active, false);
    active_move_to(active, &self->changed);
    store_expect_write(self->on.store);
}

void active_stop(active_run *active, const failure *why)
{
    run_stop(active->run, why);
    active_changed(active);
}

void active_hold(active_run *active, const char *name, bytes *content)
{
    held_output *held = LIST_ADD(&active->held);
    SET_CHARS(held->name, name);
    held->content = bytes_retain(content);
    count_held(active, (int64_t)bytes_size(content));
    /* Only the run's end gives that memory back, so its other queries must not wait for memory. */
    for (size_t i = 0; i < active->run->steps.count; i++) {
        task *each = active->run->steps.items[i].task;
        if (each && each->parked)
            queue_unpark(dispatcher_queue(active->owner->on.workers), each);
    }
}

bytes *active_held(const active_run *active, const char *name)
{
    for (size_t i = active->held.count; i-- > 0;)
        if (text_equal(active->held.items[i].name, name))
            return active->held.items[i].content;
    return NULL;
}

const char *active_missing_role(const active_run *active)
{
    const queue *lanes = dispatcher_queue(active->owner->on.workers);
    for (size_t i = 0; i < active->run->steps.count; i++) {
        const task *each = active->run->steps.items[i].task;
        if (each && each->lane && !queue_can_serve(lanes, each))
            return role_name(each->role);
    }
    return NULL;
}

const char *active_held_reason(const active_run *active)
{
    const char *reason = NULL;
    for (size_t i = 0; !reason && i < active->run->steps.count; i++) {
        const task *each = active->run->steps.items[i].task;
        reason = each ? outage_reason(active->owner->on.workers, each) : NULL;
    }
    return reason;
}

bool active_waits_for_provider(const active_run *active)
{
    for (size_t i = 0; i < active->run->steps.count; i++) {
        const task *each = active->run->steps.items[i].task;
        if (each && each->lease && each->lease->wait_until)
            return true;
    }
    return false;
}

step *step_of(const step_task *doing)
{
    step *done = run_step(doing->active->run, doing->step);
    assert(done->task == &doing->task);
    return done;
}

/* RUN/STEP/DEADLINE. The deadline tells a run from an earlier one with its id, and from itself
 * before a retry. */
short_text step_task_name(const step_task *named)
{
    const run *owner = named->active->run;
    return short_format("%s/%" PRId64 "/%" PRIx64, owner->id, named->step, owner->deadline);
}

/* `place` is "/STEP", or "/CANDIDATE/ITEM" from a broker of format 1. */
static int64_t step_at(const run *owner, const char *place, const char *end)
{
    char *rest;
    size_t first = strtoull(place + 1, &rest, 10);
    if (rest == end)
        return first < owner->steps.count ? (int64_t)first : NO_STEP;
    if (*rest != '/')
        return NO_STEP;
    size_t item = strtoull(rest + 1, &rest, 10);
    return rest == end ? format_1_step(owner, first, item) : NO_STEP;
}

step_task *step_task_named(const runs *self, const char *name)
{
    char id[RUN_ID_SIZE + 1];
    SET_CHARS(id, name);
    const active_run *active = active_find(self, id);
    const char *last_slash = strrchr(name, '/');
    if (!active || name[RUN_ID_SIZE] != '/' ||
        strtoll(last_slash + 1, NULL, 16) != active->run->deadline)
        return NULL;
    const step *found = run_step(active->run, step_at(active->run, name + RUN_ID_SIZE, last_slash));
    return found ? (step_task *)found->task : NULL;
}
