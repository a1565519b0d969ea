#include "executor/pool.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/log.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/advice/knowledge.h"
#include "executor/group_sender.h"
#include "executor/source/options.h"
#include "proto/pack.h"

enum { WATCH_EVERY_MS = 50, JAILS_PER_TASK_MAX = 4, TRIES_FOR_ROOM_MAX = 10 };

typedef struct {
    pool *owner;
    task *task; /* NULL while free */
    order given;
    channel_parts documents; /* that go with the source */
    const dialect *language;
    reader_entry *reader; /* NULL until the order is sent */
    int64_t first_sent_ms;
    int64_t kill_at_ms;
    bool cancelled;
    group_sender groups;
    int jails_left_behind;
    int tries_for_room;
    bool schema_changed; /* as the readers in those found */
} slot;

struct pool {
    zloop_t *loop;
    roster *readers;
    const fernet *keys;
    slot *slots;
    size_t slot_count;
    int watch_timer; /* -1 while every slot is free */
};

/* The slot is free before the task ends, since ending one may start the next. */
static task *free_slot(slot *self)
{
    task *ended = self->task;
    reader_give_back(&self->reader);
    order_release(&self->given);
    channel_parts_release(&self->documents);
    *self = (slot){.owner = self->owner};
    return ended;
}

static void end_task(slot *self, message **result)
{
    if (self->groups.sent > 0)
        field_set_integer((*result)->head, "groups", self->groups.sent);
    task *ended = free_slot(self);
    task_finish(&ended, result);
}

static void fail_task(slot *self, const failure *why)
{
    message *result = message_with("done", json_pack("{so}", "error", failure_to_json(why)));
    end_task(self, &result);
}

static void fail_cancelled(slot *self)
{
    failure why;
    fail(&why, KIND_CANCELLED, "the query was cancelled");
    fail_task(self, &why);
}

static void fail_lost_reader(slot *self)
{
    failure why;
    fail(&why, KIND_EXECUTION_FAILED,
         "the process that ran the query died: it was killed, it crashed, or it passed its memory "
         "limit (the setting query_memory_mb)");
    failure_explain(&why, CAUSE_INTERRUPTED, NULL);
    log_write(LEVEL_WARNING, self->given.run, "%s", why.message);
    reader_kill(&self->reader);
    fail_task(self, &why);
}

static void fail_overdue(slot *self)
{
    reader_kill(&self->reader);
    if (self->cancelled) {
        fail_cancelled(self);
        return;
    }
    failure why;
    call_timed_out(&(source_call){.timeout_ms = self->given.timeout_ms}, &why);
    fail_task(self, &why);
}

static int watch_deadlines(zloop_t *loop, int timer, void *context)
{
    pool *self = context;
    int64_t now_ms = clock_monotonic_ms();
    for (slot *at = self->slots; at < self->slots + self->slot_count; at++)
        if (at->reader && now_ms >= at->kill_at_ms)
            fail_overdue(at);
    bool any_busy = false;
    for (size_t i = 0; i < self->slot_count; i++)
        any_busy |= self->slots[i].task != NULL;
    if (!any_busy) {
        zloop_timer_end(loop, timer);
        self->watch_timer = -1;
    }
    return 0;
}

static void send_order(slot *self, bool with_source)
{
    pool *owner = self->owner;
    int64_t now_ms = clock_monotonic_ms();
    if (!self->first_sent_ms)
        self->first_sent_ms = now_ms;
    self->kill_at_ms = self->first_sent_ms + self->given.timeout_ms + STOP_GRACE_MS;
    if (owner->watch_timer < 0)
        owner->watch_timer = zloop_timer(owner->loop, WATCH_EVERY_MS, 0, watch_deadlines, owner);

    order sent = self->given;
    sent.spent_ms = now_ms - self->first_sent_ms;
    if (!with_source) {
        sent.source = NULL;
        sent.password = NULL;
        sent.guard = NULL;
    }
    if (!reader_send(self->reader, &sent, with_source ? &self->documents : &(channel_parts){0}))
        fail_lost_reader(self);
}

static bool open_password(slot *self, failure *why)
{
    const char *secret = self->given.source->secret;
    if (self->given.password || !secret || !*secret)
        return true;
    self->given.password = fernet_open(self->owner->keys, secret, why);
    return self->given.password != NULL;
}

static bool takes_seat(const order *given)
{
    return given->kind != ORDER_CONNECT && given->kind != ORDER_RESOLVE;
}

static void send_with_source(slot *self)
{
    failure why;
    if (open_password(self, &why))
        self->reader = roster_take(self->owner->readers, self->language->is_file, self, &why);
    if (!self->reader) {
        fail_task(self, &why);
        return;
    }
    if (takes_seat(&self->given))
        self->given.seat = reader_assign_seat(self->reader, self->given.source);
    send_order(self, true);
}

static void on_notes(task *waiting, json_t *notes, const failure *why, void *context)
{
    (void)waiting;
    slot *self = context;
    if (!notes) {
        fail_task(self, why);
        return;
    }
    self->documents.items[1] = knowledge_pack_notes(notes);
    send_with_source(self);
}

static void on_catalog(task *waiting, json_t *catalog, const failure *why, void *context)
{
    slot *self = context;
    failure unreadable;
    if (!catalog || !catalog_decode_guard(catalog, &self->given.guard, &unreadable)) {
        fail_task(self, catalog ? &unreadable : why);
    } else if (self->language->is_sql) {
        self->documents.items[0] = pack_document(catalog);
        task_fetch_document(waiting, field(task_fields(waiting), "source"), "notes", on_notes,
                            self);
    } else {
        send_with_source(self);
    }
}

/* For a source that takes a seat: its guard's facts are in its catalog. */
static void fetch_and_send(slot *self)
{
    json_decref(self->given.guard);
    self->given.guard = NULL;
    channel_parts_release(&self->documents);
    task_fetch_document(self->task, field(task_fields(self->task), "source"), "catalog", on_catalog,
                        self);
}

/* A file's reader is taken to be in a stranger's hands once it has opened the file, so it has no
 * say in where the source is. */
static bool add_connection(const slot *self, json_t *head, failure *why)
{
    const char *password = self->given.password ? self->given.password : "";
    AUTO_FREE char *secret = *password ? fernet_seal(self->owner->keys, password, why) : NULL;
    field_set_text(head, "dialect", self->language->name);
    field_set_text(head, "target", self->given.source->target);
    field_set_text(head, "secret", secret);
    field_set_text(head, "sealed_by", secret ? fernet_newest_id(self->owner->keys) : NULL);
    return secret || !*password;
}

static void finish_task(slot *self, order_report *report, const channel_parts *parts)
{
    AUTO_MESSAGE message *result = message_new("done");
    report->schema_changed |= self->schema_changed;
    shape_add_to_json(&order_result_shape, report, result->head);
    for (size_t i = 0; i < CHANNEL_PARTS_MAX && parts->items[i]; i++)
        message_add_part(result, parts->items[i]);
    if (report->error && report->error->cause == CAUSE_UNREACHABLE)
        field_set_flag(field(result->head, "error"), "unreachable", true);

    failure why;
    if (self->given.kind == ORDER_CONNECT && (!report->error || failure_is_outage(report->error)) &&
        !add_connection(self, result->head, &why)) {
        fail_task(self, &why);
        return;
    }
    end_task(self, &result);
}

static void connect_resolved(slot *self, const order_report *report)
{
    self->language = dialect_find(report->dialect);
    assert(report->target && self->language);
    free(self->given.source->dialect);
    self->given.source->dialect = text_copy(report->dialect);
    free(self->given.source->target);
    self->given.source->target = text_copy(report->target);
    if (!self->given.password)
        self->given.password = text_copy(report->password);
    self->given.kind = ORDER_CONNECT;
    send_order(self, true);
}

/* Reading a schema takes a connection of its own, and askq's idle ones may be all that the server
 * allows. It needs a moment to see them close, so there are several tries. */
static bool makes_room_to_connect(slot *self, const order_report *report)
{
    if (self->given.kind != ORDER_CONNECT || !report->error || report->error->cause != CAUSE_BUSY)
        return false;
    reader_give_back(&self->reader);
    bool hung_up = roster_hang_up(self->owner->readers, self->given.source->id);
    return (hung_up || self->tries_for_room > 0) && ++self->tries_for_room <= TRIES_FOR_ROOM_MAX;
}

static void take_report(slot *self, order_report *report, const channel_parts *parts)
{
    if (report->wants_new_jail)
        reader_kill(&self->reader);
    else if (report->error && failure_is_outage(report->error) && !self->language->is_file &&
             takes_seat(&self->given))
        reader_vacate_seat(self->reader, self->given.seat);
    bool is_resolved = self->given.kind == ORDER_RESOLVE && !report->error;
    bool goes_again = report->wants_new_jail && self->groups.sent == 0 &&
                      ++self->jails_left_behind < JAILS_PER_TASK_MAX;
    if (!is_resolved && !goes_again && !makes_room_to_connect(self, report)) {
        finish_task(self, report, parts);
    } else if (self->cancelled) {
        fail_cancelled(self);
    } else if (is_resolved) {
        connect_resolved(self, report);
    } else if (takes_seat(&self->given)) {
        self->schema_changed |= report->schema_changed;
        fetch_and_send(self);
    } else {
        send_with_source(self);
    }
}

static void take_group(slot *self, int64_t row_count, bytes *group)
{
    if (!self->given.in_groups || !group)
        fail_lost_reader(self);
    else if (!self->cancelled)
        group_sender_pass_on(&self->groups, self->task, self->reader, group, row_count);
}

static void on_reader(void *user, channel_state state, order_report *report,
                      const channel_parts *parts)
{
    slot *self = user;
    if (state == CHANNEL_CLOSED)
        fail_lost_reader(self);
    else if (state == CHANNEL_RECEIVED && report->group_rows > 0)
        take_group(self, report->group_rows, parts->items[0]);
    else if (state == CHANNEL_RECEIVED)
        take_report(self, report, parts);
    else if (!self->cancelled) /* a large result is arriving: the query itself ended in time */
        self->kill_at_ms = clock_monotonic_ms() + self->given.timeout_ms + STOP_GRACE_MS;
}

/* A new source has no dialect yet, and its target is as the user wrote it. */
static bool settle_dialect(slot *self, failure *why)
{
    source_info *source = self->given.source;
    if (source->dialect || self->given.kind != ORDER_CONNECT) {
        self->language = dialect_find(source->dialect);
        return self->language ||
               fail(why, KIND_INVALID_REQUEST, "this executor does not know the source's dialect");
    }
    self->language = dialect_of_target(source->target, why);
    if (!self->language)
        return false;
    source->dialect = text_copy(self->language->name);
    self->given.kind = ORDER_RESOLVE;
    return true;
}

static void begin_task(slot *self)
{
    order *given = &self->given;
    failure why;
    if (!order_from_task(task_fields(self->task), given, &why) || !settle_dialect(self, &why)) {
        fail_task(self, &why);
        return;
    }
    if (!takes_seat(given)) {
        given->timeout_ms = setting_integer("schema_timeout") * 1000;
        send_with_source(self);
        return;
    }
    given->timeout_ms = options_limit_ms(&given->source->options, given->timeout_ms);
    self->reader = roster_take_seated(self->owner->readers, given->source, self, &given->seat);
    if (self->reader)
        send_order(self, false);
    else
        fetch_and_send(self);
}

void pool_start_task(task *started, void *context)
{
    pool *self = context;
    for (slot *at = self->slots; at < self->slots + self->slot_count; at++) {
        if (at->task)
            continue;
        at->task = started;
        task_set_data(started, at);
        begin_task(at);
        return;
    }
    failure why;
    fail(&why, KIND_OVERLOADED, "the executor has no free slot");
    task_fail(&started, &why);
}

void pool_cancel_task(task *cancelled, void *context)
{
    (void)context;
    slot *self = task_data(cancelled);
    if (!self->reader) {
        fail_cancelled(self);
    } else if (!self->cancelled) {
        self->cancelled = true;
        self->kill_at_ms = clock_monotonic_ms() + STOP_GRACE_MS;
        reader_cancel(self->reader);
    }
}

pool *pool_new(zloop_t *loop, nursery *forker, const fernet *keys, size_t slot_count)
{
    pool *self = NEW(pool);
    *self = (pool){.loop = loop,
                   .readers = roster_new(loop, forker, slot_count, on_reader),
                   .keys = keys,
                   .slots = memory_new(slot_count, sizeof(slot)),
                   .slot_count = slot_count,
                   .watch_timer = -1};
    for (size_t i = 0; i < slot_count; i++)
        self->slots[i].owner = self;
    return self;
}

void pool_destroy(pool **self)
{
    if (!*self)
        return;
    roster_destroy(&(*self)->readers);
    for (size_t i = 0; i < (*self)->slot_count; i++) {
        order_release(&(*self)->slots[i].given);
        channel_parts_release(&(*self)->slots[i].documents);
    }
    free((*self)->slots);
    free(*self);
    *self = NULL;
}
