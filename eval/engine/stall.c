#include "eval/engine/stall.h"
#include "client/console/terminal.h"
#include "client/console/usage.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"

enum { SILENCE_MS = 2000 };

struct stall_watch {
    connection *broker;
    int64_t heard_ms;
    int64_t status_id; /* 0 unless a reply is due */
    json_t *printed;   /* a set of sentences */
};

stall_watch *stall_watch_new(connection *broker)
{
    stall_watch *self = NEW(stall_watch);
    *self = (stall_watch){broker, clock_monotonic_ms(), 0, json_object()};
    return self;
}

void stall_watch_destroy(stall_watch **self)
{
    if (!*self)
        return;
    if ((*self)->status_id)
        connection_forget((*self)->broker, (*self)->status_id);
    json_decref((*self)->printed);
    free(*self);
    *self = NULL;
}

static void print_cause(stall_watch *self, const char *role, const json_t *cause)
{
    bool is_working = text_in(field_text_or(cause, "reason", ""), NAMES("busy", "source_cap"));
    AUTO_FREE char *sentence =
        text_format("%s tasks are waiting: %s", role, field_text_or(cause, "message", ""));
    if (is_working || field(self->printed, sentence))
        return;
    field_set_flag(self->printed, sentence, true);
    if (terminal_is_live(stderr))
        (void)fputs("\r\033[K", stderr);
    say(stderr, STYLE_WARNING, "warning: %s. See `askq doctor`\n", sentence);
}

static void print_causes(stall_watch *self, json_t *queues)
{
    const char *role;
    json_t *queue;
    json_object_foreach (queues, role, queue) {
        size_t index;
        json_t *cause;
        json_array_foreach (field(queue, "waiting"), index, cause)
            print_cause(self, role, cause);
    }
}

void stall_watch_observe(stall_watch *self, const message *received)
{
    if (received)
        self->heard_ms = clock_monotonic_ms();
    if (received && field_integer(received->head, "id", -1) == self->status_id) {
        self->status_id = 0;
        print_causes(self, field(received->head, "queues"));
    } else if (!self->status_id && clock_monotonic_ms() - self->heard_ms >= SILENCE_MS) {
        message *request = message_new("status");
        self->status_id = connection_send(self->broker, &request);
    }
}
