#include "executor/pool.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/request.h"
#include "executor/slot/channel.h"
#include "executor/slot/slot.h"
#include "executor/source/call.h"
#include <sys/eventfd.h>

enum { WATCH_EVERY_MS = 50 };

typedef struct {
    pool *owner;
    slot_process process;
    buffer partial;
    json_t *seats[SLOT_SEATS]; /* the source that each seat of the process holds */
    size_t next_seat;

    task *task; /* NULL while idle */
    int64_t timeout_ms;
    int64_t kill_at_ms; /* 0 until the task has been sent */
    bool cancelled;
} slot;

struct pool {
    zloop_t *loop;
    nursery *forker;
    const fernet *keys;
    slot *slots;
    size_t slot_count;
    int watch_timer; /* -1 while every slot is idle */
};

pool *pool_new(zloop_t *loop, nursery *forker, const fernet *keys, size_t slot_count)
{
    pool *self = NEW(pool);
    *self = (pool){.loop = loop,
                   .forker = forker,
                   .keys = keys,
                   .slots = memory_new(slot_count, sizeof(slot)),
                   .slot_count = slot_count,
                   .watch_timer = -1};
    for (size_t i = 0; i < slot_count; i++)
        self->slots[i].owner = self;
    return self;
}

static void drop_process(slot *self)
{
    if (!self->process.pid)
        return;
    zloop_poller_end(self->owner->loop, &(zmq_pollitem_t){.fd = self->process.ends.replies});
    slot_process_release(&self->process);
    buffer_release(&self->partial);
    for (size_t i = 0; i < SLOT_SEATS; i++) {
        json_decref(self->seats[i]);
        self->seats[i] = NULL;
    }
}

void pool_destroy(pool **self)
{
    if (!*self)
        return;
    for (size_t i = 0; i < (*self)->slot_count; i++) {
        if ((*self)->slots[i].kill_at_ms)
            eventfd_write((*self)->slots[i].process.ends.cancel, 1);
        drop_process(&(*self)->slots[i]);
    }
    free((*self)->slots);
    free(*self);
    *self = NULL;
}

/* The slot is free before the task ends, since ending one may start the next. */
static task *take_task(slot *self)
{
    task *taken = self->task;
    self->task = NULL;
    self->kill_at_ms = 0;
    self->cancelled = false;
    return taken;
}

static void fail_task(slot *self, const failure *why)
{
    task *failed = take_task(self);
    task_fail(&failed, why);
}

static void kill_slot(slot *self)
{
    kill(self->process.pid, SIGKILL);
    drop_process(self);
}

static int watch_deadlines(zloop_t *loop, int timer, void *context)
{
    pool *self = context;
    int64_t now_ms = clock_monotonic_ms();
    bool any_busy = false;
    for (slot *at = self->slots; at < self->slots + self->slot_count; at++) {
        if (at->kill_at_ms && now_ms >= at->kill_at_ms) {
            failure why;
            if (at->cancelled)
                fail(&why, KIND_CANCELLED, "the query was cancelled");
            else
                call_timed_out(&(source_call){.timeout_ms = at->timeout_ms}, &why);
            kill_slot(at);
            fail_task(at, &why);
        }
    }
    for (size_t i = 0; i < self->slot_count; i++)
        any_busy |= self->slots[i].task != NULL;
    if (!any_busy) {
        zloop_timer_end(loop, timer);
        self->watch_timer = -1;
    }
    return 0;
}

static void report_lost_process(slot *self)
{
    failure why;
    fail(&why, KIND_EXECUTION_FAILED,
         "the process that ran the query died; it may have passed its memory limit (the setting "
         "query_memory_mb)");
    log_write(LEVEL_WARNING, task_run_id(self->task), "%s", why.message);
    fail_task(self, &why);
}

static void finish_task(slot *self, message **result)
{
    eventfd_t ignored;
    if (self->cancelled)
        eventfd_read(self->process.ends.cancel, &ignored);
    failure why;
    if (!result_seal_password(*result, self->owner->keys, &why)) {
        fail_task(self, &why);
        return;
    }
    task *finished = take_task(self);
    task_finish(&finished, result);
}

static int on_readable(zloop_t *loop, zmq_pollitem_t *item, void *context)
{
    (void)loop;
    (void)item;
    slot *self = context;
    if (!self->process.pid)
        return 0;
    AUTO_MESSAGE message *result = NULL;
    channel_state state = channel_receive(self->process.ends.replies, &self->partial, &result);
    if (state == CHANNEL_CLOSED)
        drop_process(self);
    if (!self->kill_at_ms)
        return 0;
    if (state == CHANNEL_CLOSED)
        report_lost_process(self);
    else if (result)
        finish_task(self, &result);
    else if (!self->cancelled) /* a large result is arriving: the query itself ended in time */
        self->kill_at_ms = clock_monotonic_ms() + self->timeout_ms + STOP_GRACE_MS;
    return 0;
}

static bool ensure_process(slot *self, failure *why)
{
    if (self->process.pid)
        return true;
    if (!nursery_spawn(self->owner->forker, &self->process, why))
        return false;
    zmq_pollitem_t item = {.fd = self->process.ends.replies, .events = ZMQ_POLLIN};
    zloop_poller(self->owner->loop, &item, on_readable, self);
    zloop_poller_set_tolerant(self->owner->loop, &item);
    return true;
}

/* Takes the request. */
static void send_request(slot *self, message *request)
{
    pool *owner = self->owner;
    self->timeout_ms = field_integer(request->head, "timeout_ms", 0);
    self->kill_at_ms = clock_monotonic_ms() + self->timeout_ms + STOP_GRACE_MS;
    if (owner->watch_timer < 0)
        owner->watch_timer = zloop_timer(owner->loop, WATCH_EVERY_MS, 0, watch_deadlines, owner);
    bool sent = channel_send(self->process.ends.requests, request);
    message_destroy(&request);
    if (!sent) {
        kill_slot(self);
        report_lost_process(self);
    }
}

/* The seat that holds this very revision of a source and of its catalog, or -1. */
static int find_seat(const slot *self, const json_t *source)
{
    for (int i = 0; i < SLOT_SEATS; i++) {
        if (self->seats[i] && json_equal(self->seats[i], source))
            return i;
    }
    return -1;
}

/* An older revision gives up its seat, so that its connection closes. */
static size_t choose_seat(slot *self, const json_t *source)
{
    for (size_t i = 0; i < SLOT_SEATS; i++) {
        if (json_equal(field(self->seats[i], "id"), field(source, "id")))
            return i;
    }
    return self->next_seat++ % SLOT_SEATS;
}

/* `catalog` is NULL for a `connect`, which takes no seat. */
static void send_with_source(slot *self, const json_t *catalog)
{
    failure why;
    message *request = request_new(self->task);
    if (!request_add_source(request, self->task, self->owner->keys, &why) ||
        !ensure_process(self, &why)) {
        message_destroy(&request);
        fail_task(self, &why);
        return;
    }
    if (catalog) {
        json_t *source = field(task_fields(self->task), "source");
        size_t seat = choose_seat(self, source);
        json_decref(self->seats[seat]);
        self->seats[seat] = json_incref(source);
        field_set_integer(request->head, "seat", (int64_t)seat);
        field_set(request->head, "guard", field(catalog, "guard"));
    }
    send_request(self, request);
}

static void on_catalog(task *waiting, json_t *catalog, const failure *why, void *context)
{
    (void)waiting;
    if (catalog)
        send_with_source(context, catalog);
    else
        fail_task(context, why);
}

/* Prefers a slot that has the source open, and then one that has a process. */
static slot *choose_slot(pool *self, const json_t *source, int *seat)
{
    slot *best = NULL;
    for (slot *at = self->slots; at < self->slots + self->slot_count; at++) {
        if (at->task)
            continue;
        *seat = find_seat(at, source);
        if (*seat >= 0)
            return at;
        if (!best || (at->process.pid && !best->process.pid))
            best = at;
    }
    return best;
}

void pool_start_task(task *started, void *context)
{
    static const char *const kinds[] = {"query", "check", "connect", "probe", NULL};
    const json_t *source = field(task_fields(started), "source");
    int seat = -1;
    slot *chosen = choose_slot(context, source, &seat);
    failure why;
    if (!chosen || !source || !text_in(task_kind(started), kinds)) {
        if (chosen)
            fail(&why, KIND_INVALID_REQUEST, "an executor cannot run this task, or needs a source");
        else
            fail(&why, KIND_OVERLOADED, "the executor has no free slot");
        task_fail(&started, &why);
        return;
    }
    chosen->task = started;
    task_set_data(started, chosen);
    if (text_equal(task_kind(started), "connect")) {
        send_with_source(chosen, NULL);
    } else if (seat < 0) {
        task_fetch_document(started, source, "catalog", on_catalog, chosen);
    } else {
        message *request = request_new(started);
        field_set_integer(request->head, "seat", seat);
        send_request(chosen, request);
    }
}

void pool_cancel_task(task *cancelled, void *context)
{
    (void)context;
    slot *self = task_data(cancelled);
    if (!self->kill_at_ms) {
        failure why;
        fail(&why, KIND_CANCELLED, "the query was cancelled");
        fail_task(self, &why);
    } else if (!self->cancelled) {
        self->cancelled = true;
        self->kill_at_ms = clock_monotonic_ms() + STOP_GRACE_MS;
        eventfd_write(self->process.ends.cancel, 1);
    }
}
