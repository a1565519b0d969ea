#include "executor/roster.h"
#include "common/clock.h"
#include "common/text.h"
#include <sys/eventfd.h>

/* Beyond one for each slot, so that a few dozen files in turn each find their reader waiting. */
enum { SPARE_READERS_MAX = 28, SWEEP_EVERY_MS = 5000 };

typedef struct {
    char *source_id;
    buffer source; /* packed, to tell its revisions apart; empty for a free seat */
} occupant;

struct reader_entry {
    roster *owner;
    reader_process process;
    buffer partial;
    occupant seats[READER_SEATS];
    size_t next_seat;
    bool is_for_file;
    bool is_cancelled;
    bool is_listened_to;
    void *user; /* NULL while idle */
    int64_t used_ms;
};

struct roster {
    zloop_t *loop;
    nursery *forker;
    roster_handler *handler;
    reader_entry *readers;
    size_t count;
    int sweep_timer;
};

static bool is_idle(const reader_entry *self)
{
    return self->process.pid && !self->user;
}

static void vacate(occupant *self)
{
    free(self->source_id);
    buffer_release(&self->source);
    *self = (occupant){0};
}

/* An idle reader leaves when its channel closes, and says goodbye to its servers. One that has read
 * a file is not trusted to. */
static void end_reader(reader_entry *self)
{
    if (!self->process.pid)
        return;
    if (self->is_for_file)
        kill(self->process.pid, SIGKILL);
    zloop_poller_end(self->owner->loop, &(zmq_pollitem_t){.fd = self->process.ends.reports});
    reader_process_release(&self->process);
    buffer_release(&self->partial);
    for (size_t i = 0; i < READER_SEATS; i++)
        vacate(&self->seats[i]);
    *self = (reader_entry){.owner = self->owner};
}

static int end_idle_file_readers(zloop_t *loop, int timer, void *context)
{
    (void)loop;
    (void)timer;
    roster *self = context;
    int64_t now_ms = clock_monotonic_ms();
    for (reader_entry *at = self->readers; at < self->readers + self->count; at++)
        if (is_idle(at) && at->is_for_file && now_ms - at->used_ms >= READER_IDLE_MS)
            end_reader(at);
    return 0;
}

roster *roster_new(zloop_t *loop, nursery *forker, size_t slot_count, roster_handler *handler)
{
    roster *self = NEW(roster);
    size_t count = slot_count + SPARE_READERS_MAX;
    *self = (roster){.loop = loop,
                     .forker = forker,
                     .handler = handler,
                     .readers = memory_new(count, sizeof(reader_entry)),
                     .count = count};
    for (size_t i = 0; i < count; i++)
        self->readers[i].owner = self;
    self->sweep_timer = zloop_timer(loop, SWEEP_EVERY_MS, 0, end_idle_file_readers, self);
    return self;
}

void roster_destroy(roster **self)
{
    if (!*self)
        return;
    zloop_timer_end((*self)->loop, (*self)->sweep_timer);
    for (reader_entry *at = (*self)->readers; at < (*self)->readers + (*self)->count; at++) {
        if (at->user)
            reader_cancel(at);
        end_reader(at);
    }
    free((*self)->readers);
    free(*self);
    *self = NULL;
}

static int on_readable(zloop_t *loop, zmq_pollitem_t *item, void *context)
{
    (void)loop;
    (void)item;
    reader_entry *self = context;
    if (!self->process.pid)
        return 0;
    AUTO_REPORT order_report report = {0};
    AUTO_PARTS channel_parts parts = {0};
    channel_state state = channel_receive(self->process.ends.reports, &self->partial,
                                          &order_report_shape, &report, &parts);
    if (self->user)
        self->owner->handler(self->user, state, &report, &parts);
    else if (state != CHANNEL_WAITING || self->partial.size > 0) /* it died, or speaks unasked */
        end_reader(self);
    return 0;
}

void reader_listen(reader_entry *self, bool listens)
{
    if (self->is_listened_to == listens)
        return;
    self->is_listened_to = listens;
    zmq_pollitem_t item = {.fd = self->process.ends.reports, .events = ZMQ_POLLIN};
    if (listens) {
        zloop_poller(self->owner->loop, &item, on_readable, self);
        zloop_poller_set_tolerant(self->owner->loop, &item);
    } else {
        zloop_poller_end(self->owner->loop, &item);
    }
}

static int64_t find_seat(const reader_entry *self, const buffer *packed)
{
    for (int64_t i = 0; i < READER_SEATS; i++) {
        const buffer *seated = &self->seats[i].source;
        if (seated->size == packed->size && memcmp(seated->data, packed->data, packed->size) == 0)
            return i;
    }
    return -1;
}

reader_entry *roster_take_seated(roster *self, const source_info *source, void *user, int64_t *seat)
{
    AUTO_BUFFER buffer packed = {0};
    shape_pack(&source_info_shape, source, &packed);
    for (reader_entry *at = self->readers; at < self->readers + self->count; at++) {
        if (!is_idle(at))
            continue;
        *seat = find_seat(at, &packed);
        if (*seat >= 0) {
            at->user = user;
            return at;
        }
        bool has_other_revision = text_equal(at->seats[0].source_id, source->id);
        if (at->is_for_file && has_other_revision)
            end_reader(at);
    }
    return NULL;
}

/* An unused entry, for which the reader that has been idle longest may have to go. */
static reader_entry *make_room(roster *self)
{
    reader_entry *oldest = NULL;
    for (reader_entry *at = self->readers; at < self->readers + self->count; at++) {
        if (!at->process.pid)
            return at;
        if (is_idle(at) && (!oldest || at->used_ms < oldest->used_ms))
            oldest = at;
    }
    assert(oldest);
    end_reader(oldest);
    return oldest;
}

reader_entry *roster_take(roster *self, bool for_file, void *user, failure *why)
{
    for (reader_entry *at = self->readers; !for_file && at < self->readers + self->count; at++) {
        if (is_idle(at) && !at->is_for_file) {
            at->user = user;
            return at;
        }
    }
    reader_entry *made = make_room(self);
    if (!nursery_spawn(self->forker, &made->process, why))
        return NULL;
    made->is_for_file = for_file;
    made->user = user;
    reader_listen(made, true);
    return made;
}

bool roster_hang_up(roster *self, const char *source_id)
{
    bool any = false;
    for (reader_entry *at = self->readers; at < self->readers + self->count; at++) {
        for (size_t i = 0; i < READER_SEATS && is_idle(at); i++) {
            if (at->seats[i].source_id && text_equal(at->seats[i].source_id, source_id)) {
                end_reader(at);
                any = true;
            }
        }
    }
    return any;
}

/* An older revision gives up its seat, so that its connection closes. */
static size_t choose_seat(reader_entry *self, const source_info *source)
{
    for (size_t i = 0; i < READER_SEATS; i++)
        if (text_equal(self->seats[i].source_id, source->id))
            return i;
    return self->next_seat++ % READER_SEATS;
}

int64_t reader_assign_seat(reader_entry *self, const source_info *source)
{
    assert(!self->is_for_file || self->next_seat == 0);
    size_t chosen = choose_seat(self, source);
    vacate(&self->seats[chosen]);
    self->seats[chosen].source_id = text_copy(source->id);
    shape_pack(&source_info_shape, source, &self->seats[chosen].source);
    return (int64_t)chosen;
}

void reader_vacate_seat(reader_entry *self, int64_t seat)
{
    vacate(&self->seats[seat]);
}

bool reader_send(reader_entry *self, const order *given, const channel_parts *parts)
{
    assert(self->user);
    return channel_send(self->process.ends.orders, &order_shape, given, parts);
}

void reader_cancel(reader_entry *self)
{
    self->is_cancelled = true;
    reader_listen(self, true);
    eventfd_write(self->process.ends.cancel, 1);
}

void reader_give_back(reader_entry **self)
{
    reader_entry *given = *self;
    *self = NULL;
    if (!given)
        return;
    eventfd_t ignored;
    if (given->is_cancelled)
        eventfd_read(given->process.ends.cancel, &ignored);
    given->is_cancelled = false;
    given->user = NULL;
    given->used_ms = clock_monotonic_ms();
    bool was_for_one_connect = given->is_for_file && given->next_seat == 0;
    if (was_for_one_connect)
        end_reader(given);
}

void reader_kill(reader_entry **self)
{
    if (!*self)
        return;
    kill((*self)->process.pid, SIGKILL);
    end_reader(*self);
    *self = NULL;
}
