#include "gateway/mcp/over_stdio.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "gateway/documents.h"
#include "gateway/mcp/rpc.h"
#include "gateway/mcp/tool_call.h"
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

enum { READ_BYTES = 64 << 10, CALLS_MAX = 1000 };

typedef struct session session;

typedef struct open_call {
    session *owner;
    tool_call *call;
    TAILQ_ENTRY(open_call) others;
} open_call;

struct session {
    calls *broker;
    TAILQ_HEAD(, open_call) open_calls;
    buffer line;
    size_t line_max_bytes;
    bool line_too_long;
    bool input_ended;
    bool output_closed;
};

static void send_line(session *self, const json_t *answer)
{
    AUTO_BUFFER buffer text = {0};
    json_append(&text, answer);
    buffer_append_char(&text, '\n');
    if (!file_write_all(STDOUT_FILENO, text.data, text.size))
        self->output_closed = true;
}

static void close_call(session *self, open_call *open)
{
    TAILQ_REMOVE(&self->open_calls, open, others);
    tool_call_destroy(&open->call);
    free(open);
}

static void on_done(void *context, const json_t *answer)
{
    open_call *open = context;
    send_line(open->owner, answer);
    close_call(open->owner, open);
}

static void start_call(session *self, json_t *request)
{
    open_call *open = NEW(open_call);
    open->owner = self;
    open->call = tool_call_new(self->broker, NULL, request, on_done, open);
    TAILQ_INSERT_TAIL(&self->open_calls, open, others);
    tool_call_start(open->call);
}

static void cancel_call(session *self, const json_t *id)
{
    open_call *open = NULL;
    TAILQ_FOREACH (open, &self->open_calls, others) {
        if (json_equal(field(tool_call_request(open->call), "id"), id)) {
            tool_call_cancel(open->call);
            close_call(self, open);
            return;
        }
    }
}

static void read_message(session *self)
{
    failure why;
    json_auto_t *request = document_parse(self->line.data, self->line.size, &why);
    json_auto_t *answer = request ? NULL : rpc_error(NULL, RPC_PARSE_ERROR, "%s", why.message);
    switch (answer ? RPC_ANSWERED : rpc_read(request, &answer)) {
    case RPC_ANSWERED:
        send_line(self, answer);
        break;
    case RPC_NO_ANSWER:
        if (text_equal(field_text(request, "method"), "notifications/cancelled"))
            cancel_call(self, field(field(request, "params"), "requestId"));
        break;
    case RPC_TOOL_CALL:
        start_call(self, request);
        break;
    }
}

static void end_line(session *self)
{
    if (self->line_too_long) {
        json_auto_t *answer = rpc_error(NULL, RPC_INVALID_REQUEST,
                                        "the message is larger than %zu KiB (http_body_kb)",
                                        self->line_max_bytes >> 10);
        send_line(self, answer);
    } else if (strspn(buffer_text(&self->line), " \t\r") < self->line.size) {
        read_message(self);
    }
    buffer_release(&self->line);
    self->line_too_long = false;
}

static void read_input(session *self)
{
    char block[READ_BYTES];
    ssize_t got = read(STDIN_FILENO, block, sizeof block);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return;
    if (got <= 0) {
        self->input_ended = true;
        end_line(self);
        return;
    }
    for (const char *at = block, *end = block + got; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        size_t size = (size_t)((newline ? newline : end) - at);
        self->line_too_long |= self->line.size + size > self->line_max_bytes;
        if (!self->line_too_long)
            buffer_append(&self->line, at, size);
        if (newline)
            end_line(self);
        at = newline ? newline + 1 : end;
    }
}

static void serve(session *self)
{
    const connection *broker = calls_connection(self->broker);
    for (;;) {
        calls_deliver(self->broker);
        size_t pending = calls_pending(self->broker);
        if (self->output_closed || (self->input_ended && pending == 0))
            return;
        bool reading = !self->input_ended && pending < CALLS_MAX;
        struct pollfd sources[] = {
            {reading ? STDIN_FILENO : -1, POLLIN, 0},
            {connection_fd(broker), POLLIN, 0},
        };
        if (poll(sources, COUNT_OF(sources), connection_timeout_ms(broker)) > 0 &&
            sources[0].revents)
            read_input(self);
    }
}

bool mcp_serve_stdio(failure *why)
{
    connection *broker = connection_from_settings(why);
    if (!broker)
        return false;
    session self = {
        .broker = calls_new(&broker),
        .line_max_bytes = (size_t)setting_integer("http_body_kb") << 10,
    };
    TAILQ_INIT(&self.open_calls);
    serve(&self);
    for (open_call *open = TAILQ_FIRST(&self.open_calls), *next = NULL; open; open = next) {
        next = TAILQ_NEXT(open, others);
        close_call(&self, open);
    }
    buffer_release(&self.line);
    calls_destroy(&self.broker);
    return true;
}
