#include "eval/engine/pipeline.h"
#include "client/cli/invocation.h"
#include "client/cli/show/terminal.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/stop_signal.h"
#include "common/text.h"
#include "eval/engine/stall.h"

enum { TICK_MS = 200, LOG_EVERY_MS = 30000, BAR_WIDTH = 24, REFUSED_MAX_MS = 300000 };

typedef struct {
    bool busy;
    bool retried;
    size_t index;
    int64_t id;       /* 0 while it waits to be sent */
    int64_t send_ms;  /* not before this time */
    int64_t first_ms; /* when it was first sent */
} slot;

typedef struct {
    const pipeline *work;
    connection *broker;
    stall_watch *stalls;
    slot *slots;
    size_t total;
    size_t started;
    size_t finished;
    int64_t start_ms;
    int64_t shown_ms;
} flight;

static void show_progress(flight *self)
{
    bool live = terminal_is_live(stderr);
    int64_t now_ms = clock_monotonic_ms();
    if (!self->work->label || now_ms - self->shown_ms < (live ? TICK_MS : LOG_EVERY_MS))
        return;
    self->shown_ms = now_ms;
    AUTO_BUFFER buffer line = {0};
    buffer_printf(&line, "%s ", self->work->label);
    for (size_t mark = 0; mark < BAR_WIDTH; mark++)
        buffer_append_text(&line, mark * self->total < self->finished * BAR_WIDTH ? "█" : "░");
    buffer_printf(&line, " %zu/%zu", self->finished, self->total);
    if (self->finished > 0) {
        size_t spent_s = (size_t)(now_ms - self->start_ms) / 1000;
        size_t left_s = spent_s * (self->total - self->finished) / self->finished;
        buffer_printf(&line, ", %zu:%02zu left", left_s / 60, left_s % 60);
    }
    (void)fprintf(stderr, live ? "\r%s\033[K" : "%s\n", buffer_text(&line));
}

static void send_due(flight *self)
{
    int64_t now_ms = clock_monotonic_ms();
    for (slot *at = self->slots; at < self->slots + self->work->window; at++) {
        if (!at->busy && self->started < self->total)
            *at = (slot){.busy = true, .index = self->started++, .first_ms = now_ms};
        if (at->busy && at->id == 0 && at->send_ms <= now_ms) {
            json_t *fields = json_copy(json_array_get(self->work->requests, at->index));
            message *request = message_with(self->work->type, fields);
            at->id = connection_send(self->broker, &request);
        }
    }
}

static bool take_reply(flight *self, slot *owner, const message *reply, failure *why)
{
    const json_t *error = field(reply->head, "error");
    const char *kind = field_text_or(error, "kind", "");
    if (text_in(kind, NAMES(KIND_NO_BROKER, KIND_UNAUTHORIZED, KIND_QUOTA_EXCEEDED)))
        return failure_from_json(why, error);
    if (text_in(kind, NAMES(KIND_RATE_LIMITED, KIND_OVERLOADED))) {
        int64_t wait_ms = (int64_t)(1000 * field_number(error, "retry_after_s", 1));
        owner->id = 0;
        owner->send_ms = clock_monotonic_ms() + wait_ms;
        return owner->send_ms - owner->first_ms < REFUSED_MAX_MS || failure_from_json(why, error);
    }
    const pipeline *work = self->work;
    if (work->retry && !owner->retried && work->retry(work->context, owner->index, reply)) {
        int64_t now_ms = clock_monotonic_ms();
        *owner = (slot){.busy = true, .retried = true, .index = owner->index, .first_ms = now_ms};
        return true;
    }
    owner->busy = false;
    self->finished++;
    return !work->handler || work->handler(work->context, owner->index, reply, why);
}

static bool advance(flight *self, failure *why)
{
    if (stop_signal_count() > 0)
        return fail(why, KIND_CANCELLED, "interrupted");
    send_due(self);
    AUTO_MESSAGE message *reply = connection_receive(self->broker, TICK_MS);
    stall_watch_observe(self->stalls, reply);
    show_progress(self);
    for (slot *at = self->slots; reply && at < self->slots + self->work->window; at++)
        if (at->busy && at->id == field_integer(reply->head, "id", -1))
            return take_reply(self, at, reply, why);
    return true;
}

bool pipeline_run(const pipeline *work, connection *broker, failure *why)
{
    AUTO_FREE slot *slots = memory_new(work->window, sizeof *slots);
    flight self = {.work = work, .broker = broker, .slots = slots};
    self.stalls = stall_watch_new(broker);
    self.total = json_array_size(work->requests);
    self.start_ms = self.shown_ms = clock_monotonic_ms();
    bool going = true;
    while (going && self.finished < self.total)
        going = advance(&self, why);
    stall_watch_destroy(&self.stalls);
    if (terminal_is_live(stderr))
        (void)fputs("\r\033[K", stderr);
    return going;
}
