#include "gateway/mcp/over_stdio.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "gateway/documents.h"
#include "gateway/mcp/rpc.h"
#include "gateway/mcp/session.h"
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { READ_BYTES = 64 << 10, CALLS_MAX = 1000 };

typedef struct {
    calls *broker;
    mcp_session *session;
    buffer line;
    size_t line_max_bytes;
    bool line_too_long;
    bool input_ended;
    bool output_closed;
} pipes;

static void send_line(void *context, const json_t *outgoing, bool is_answer)
{
    (void)is_answer;
    pipes *self = context;
    AUTO_BUFFER buffer text = {0};
    json_append(&text, outgoing);
    buffer_append_char(&text, '\n');
    if (!file_write_all(STDOUT_FILENO, text.data, text.size))
        self->output_closed = true;
}

static void read_message(pipes *self)
{
    failure why;
    json_auto_t *incoming = document_parse(self->line.data, self->line.size, &why);
    if (incoming) {
        mcp_session_take(self->session, incoming);
        return;
    }
    json_auto_t *answer = rpc_error(NULL, RPC_PARSE_ERROR, "%s", why.message);
    send_line(self, answer, true);
}

static void end_line(pipes *self)
{
    if (self->line_too_long) {
        json_auto_t *answer = rpc_error(NULL, RPC_INVALID_REQUEST,
                                        "the message is larger than %zu KiB (http_body_kb)",
                                        self->line_max_bytes >> 10);
        send_line(self, answer, true);
    } else if (strspn(buffer_text(&self->line), " \t\r") < self->line.size) {
        read_message(self);
    }
    buffer_release(&self->line);
    self->line_too_long = false;
}

static void read_input(pipes *self)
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

static void serve(pipes *self)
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
    pipes self = {
        .broker = calls_new(&broker),
        .line_max_bytes = (size_t)setting_integer("http_body_kb") << 10,
    };
    self.session = mcp_session_new(self.broker, NULL, send_line, &self);
    serve(&self);
    mcp_session_destroy(&self.session);
    buffer_release(&self.line);
    calls_destroy(&self.broker);
    return true;
}
