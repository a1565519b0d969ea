#include "client/cli/show/progress.h"
#include "client/cli/show/terminal.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <signal.h>

enum { FRAME_MS = 100, QUIET_START_MS = 150 };

static volatile sig_atomic_t interrupted;

static void note_interruption(int number)
{
    (void)number;
    interrupted = 1;
}

static void describe(buffer *out, const json_t *run)
{
    const char *state = field_text_or(run, "state", "connecting");
    bool repairing =
        text_equal(state, "planning") && field_integer(field(run, "usage"), "repairs", 0) > 0;
    buffer_append_text(out, repairing ? "repairing the plan" : state);
    size_t index;
    json_t *step;
    json_array_foreach (field(run, "steps"), index, step) {
        const char *step_state = field_text_or(step, "state", "");
        const char *mark = text_equal(step_state, "failed") ? "✗" : "…";
        buffer_printf(out, "  %s %s", field_text_or(step, "id", ""),
                      text_equal(step_state, "success") ? "✓" : mark);
    }
}

static void erase_line(void)
{
    (void)fputs("\r\033[K", stderr);
}

static void draw(const json_t *run, int64_t elapsed_ms)
{
    static const char *const frames[] = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
    AUTO_BUFFER buffer raw = {0};
    buffer_printf(&raw, "%s %.1f s  ", frames[(size_t)(elapsed_ms / FRAME_MS) % COUNT_OF(frames)],
                  (double)elapsed_ms / 1000);
    describe(&raw, run);
    AUTO_BUFFER buffer line = {0};
    append_harmless(&line, raw.data, raw.size);
    erase_line();
    print_within(stderr, STYLE_DIM, line.data, terminal_width(stderr) - 1);
}

static void send_cancel(connection *broker, const json_t *run)
{
    message *request = message_new("cancel");
    field_set(request->head, "run", field(run, "id"));
    connection_send(broker, &request);
}

static message *follow(connection *broker, int64_t id)
{
    bool live = terminal_is_live(stderr);
    int64_t started_ms = clock_monotonic_ms();
    json_auto_t *run = NULL;
    for (;;) {
        AUTO_MESSAGE message *incoming = connection_receive(broker, FRAME_MS);
        if (incoming && field_integer(incoming->head, "id", 0) == id) {
            if (message_is(incoming, "reply")) {
                message *reply = incoming;
                incoming = NULL;
                return reply;
            }
            json_decref(run);
            run = json_incref(field(incoming->head, "run"));
        }
        if (interrupted && run) {
            interrupted = 0;
            send_cancel(broker, run);
        }
        int64_t elapsed_ms = clock_monotonic_ms() - started_ms;
        if (live && elapsed_ms >= QUIET_START_MS) {
            draw(run, elapsed_ms);
        }
    }
}

message *await_run(invocation *call, const char *type, json_t *fields)
{
    AUTO_MESSAGE message *request = message_with(type, fields);
    connection *broker = invocation_broker(call);
    if (!broker) {
        return NULL;
    }
    field_set_flag(request->head, "wait", true);
    field_set_flag(request->head, "progress", true);
    if (message_is(request, "submit")) {
        /* A second Ctrl-C ends the command at once. */
        struct sigaction once = {.sa_handler = note_interruption, .sa_flags = SA_RESETHAND};
        sigaction(SIGINT, &once, NULL);
    }
    message *reply = follow(broker, connection_send(broker, &request));
    (void)signal(SIGINT, SIG_DFL);
    if (terminal_is_live(stderr)) {
        erase_line();
    }
    if (field(reply->head, "error")) {
        failure_from_json(&call->why, field(reply->head, "error"));
        message_destroy(&reply);
    }
    return reply;
}
