#include "client/cli/progress.h"
#include "client/cli/show/wait_line.h"
#include "common/json.h"
#include "common/text.h"
#include <signal.h>

enum { REDRAW_MS = 100 };

static volatile sig_atomic_t interrupted;

static void note_interruption(int number)
{
    (void)number;
    interrupted = 1;
}

static int64_t send_about(connection *broker, const char *type, const json_t *run)
{
    message *request = message_new(type);
    field_set(request->head, "run", field(run, "id"));
    field_set_flag(request->head, "groups", true);
    return connection_send(broker, &request);
}

static message *follow(connection *broker, int64_t id, const early_rows *early)
{
    AUTO_WAIT_LINE wait_line line = wait_line_start();
    json_auto_t *run = NULL;
    int64_t rows_id = 0;
    for (;;) {
        AUTO_MESSAGE message *incoming = connection_receive(broker, REDRAW_MS);
        int64_t about = incoming ? field_integer(incoming->head, "id", 0) : -1;
        if (about == id && message_is(incoming, "reply")) {
            connection_forget(broker, rows_id);
            message *reply = incoming;
            incoming = NULL;
            return reply;
        }
        if (about == id) {
            json_decref(run);
            run = json_incref(field(incoming->head, "run"));
        } else if (early && about == rows_id) {
            wait_line_erase();
            early->show(incoming, early->context);
        }
        if (early && rows_id == 0 && text_equal(field_text(run, "waiting_for"), "caption"))
            rows_id = send_about(broker, "get", run);
        if (interrupted && run) {
            interrupted = 0;
            send_about(broker, "cancel", run);
        }
        wait_line_draw(&line, run);
    }
}

message *await_run(invocation *call, const char *type, json_t *fields, const early_rows *early)
{
    AUTO_MESSAGE message *request = message_with(type, fields);
    connection *broker = invocation_broker(call);
    if (!broker)
        return NULL;
    field_set_flag(request->head, "wait", true);
    field_set_flag(request->head, "progress", true);
    if (message_is(request, "submit") || message_is(request, "share.run")) {
        /* A second Ctrl-C ends the command at once. The first must not cut a write of rows short.
         */
        struct sigaction once = {.sa_handler = note_interruption,
                                 .sa_flags = SA_RESETHAND | SA_RESTART};
        sigaction(SIGINT, &once, NULL);
    }
    message *reply = follow(broker, connection_send(broker, &request), early);
    (void)signal(SIGINT, SIG_DFL);
    if (!reply_accepted(reply, &call->why))
        message_destroy(&reply);
    return reply;
}
