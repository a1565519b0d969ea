#include "eval/engine/pipeline.h"
#include "client/console/terminal.h"
#include "client/console/usage.h"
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
} pending_request;

typedef struct {
    const pipeline *work;
    connection *broker;
    stall_watch *stalls;
    pending_request *pending;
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
    for (pending_request *at = self->pending; at < self->pending + self->work->window; at++) {
        if (!at->busy && self->started < self->total)
            *at = (pending_request){.busy = true, .index = self->started++, .first_ms = now_ms};
        if (at->busy && at->id == 0 && at->send_ms <= now_ms) {
            json_t *fields = json_copy(json_array_get(self->work->requests, at->index));
            message *request = message_with(self->work->type, fields);
            at->id = connection_send(self->broker, &request);
        }
    }
}

static bool take_reply(flight *self, pending_request *owner, const message *reply, failure *why)
{
    bool refused = !reply_accepted(reply, why);
    if (refused &&
        text_in(why->kind, NAMES(KIND_NO_BROKER, KIND_UNAUTHORIZED, KIND_QUOTA_EXCEEDED)))
        return false;
    if (refused && text_in(why->kind, NAMES(KIND_RATE_LIMITED, KIND_OVERLOADED))) {
        double wait_s = why->retry_after_s > 0 ? why->retry_after_s : 1;
        owner->id = 0;
        owner->send_ms = clock_monotonic_ms() + (int64_t)(1000 * wait_s);
        return owner->send_ms - owner->first_ms < REFUSED_MAX_MS;
    }
    const pipeline *work = self->work;
    if (work->retry && !owner->retried && work->retry(work->context, owner->index, reply)) {
        int64_t now_ms = clock_monotonic_ms();
        *owner = (pending_request){
            .busy = true, .retried = true, .index = owner->index, .first_ms = now_ms};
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
    for (pending_request *at = self->pending; reply && at < self->pending + self->work->window;
         at++)
        if (at->busy && at->id == field_integer(reply->head, "id", -1))
            return take_reply(self, at, reply, why);
    return true;
}

bool pipeline_run(const pipeline *work, connection *broker, failure *why)
{
    AUTO_FREE pending_request *pending = memory_new(work->window, sizeof *pending);
    flight self = {.work = work, .broker = broker, .pending = pending};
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
