#include "gateway/api/runs.h"
#include "client/run_output.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "gateway/api/input.h"
#include "gateway/api/relay.h"
#include "gateway/documents.h"
#include "gateway/http/row_stream.h"
#include <stdlib.h>
#include <string.h>

enum { STREAMED_TABLE_MIN_BYTES = 1 << 20 };

static message *signed_request(const exchange *http, const char *type)
{
    message *request = input_request(http, type, "run");
    field_set_flag(request->head, "sign", true);
    return request;
}

/* False after failing the exchange. */
static bool append_run(buffer *out, exchange *http, const message *incoming)
{
    document_link_run(field(incoming->head, "run"));
    failure why;
    json_auto_t *run = run_to_json(incoming, &why);
    if (!run) {
        exchange_fail(http, &why);
        return false;
    }
    json_append(out, run);
    return true;
}

static void respond_with_run(exchange *http, const message *reply, unsigned status)
{
    buffer text = {0};
    if (!append_run(&text, http, reply))
        return;
    buffer_append_char(&text, '\n');
    response outgoing = response_buffer(status, MEDIA_JSON, &text);
    if (status == MHD_HTTP_ACCEPTED) {
        AUTO_FREE char *location =
            text_format("/runs/%s", field_text_or(field(reply->head, "run"), "id", ""));
        response_set_header(outgoing, "Location", location);
    }
    exchange_respond(http, outgoing);
}

static void stream_run(exchange *http, const message *reply)
{
    failure why;
    table *rows = table_open(message_part(reply, 0), &why);
    if (!rows) {
        exchange_fail(http, &why);
        return;
    }
    json_t *run = field(reply->head, "run");
    document_link_run(run);
    /* The rows must come last, so the answer moves to the end. */
    json_t *answer = json_incref(field(run, "answer"));
    json_object_del(run, "answer");
    json_object_set_new(run, "answer", answer);
    json_object_set_new(answer, "rows", json_array());
    exchange_respond(http, row_stream_response(MHD_HTTP_OK, run, &rows));
}

static void on_run(exchange *http, const message *reply)
{
    if (bytes_size(message_part(reply, 0)) >= STREAMED_TABLE_MIN_BYTES)
        stream_run(http, reply);
    else
        respond_with_run(http, reply, MHD_HTTP_OK);
}

static void on_stored(exchange *http, const message *reply)
{
    respond_with_run(http, reply, MHD_HTTP_ACCEPTED);
}

static void submit(exchange *http, bool wait)
{
    json_auto_t *body = input_object(http, NULL);
    if (!body)
        return;
    message *request = signed_request(http, "submit");
    field_set(request->head, "request", body);
    field_set_flag(request->head, "wait", wait);
    exchange_call(http, &request, wait ? on_run : on_stored);
}

void runs_ask(exchange *http)
{
    submit(http, true);
}

void runs_submit(exchange *http)
{
    submit(http, false);
}

static bool copy_count(const exchange *http, message *request, const char *name, failure *why)
{
    const char *text = exchange_query(http, name);
    if (!text)
        return true;
    if (text[strspn(text, "0123456789")] != '\0')
        return fail(why, KIND_INVALID_REQUEST, "%s must be a whole number, not '%.40s'", name,
                    text);
    field_set_integer(request->head, name, strtoll(text, NULL, 10));
    return true;
}

static void on_page(exchange *http, const message *reply)
{
    size_t index = 0;
    json_t *run = NULL;
    json_array_foreach (field(reply->head, "runs"), index, run)
        document_link_run(run);
    relay_fields(http, reply);
}

void runs_list(exchange *http)
{
    AUTO_MESSAGE message *request = signed_request(http, "runs");
    input_copy_query(http, request, "state");
    input_copy_query(http, request, "db");
    input_copy_query(http, request, "cursor");
    failure why;
    if (copy_count(http, request, "limit", &why) && copy_count(http, request, "older_than_s", &why))
        exchange_call(http, &request, on_page);
    else
        exchange_fail(http, &why);
}

void runs_get(exchange *http)
{
    message *request = signed_request(http, "get");
    input_copy_query(http, request, "step");
    exchange_call(http, &request, on_run);
}

/* A progress message has no rows, so a stream asks for them beside its `wait`. */
typedef struct {
    exchange *http;
    int64_t rows_call;
} follower;

static void forget_rows(follower *self)
{
    calls_forget(exchange_gateway(self->http)->broker, self->rows_call);
}

static void follower_release(void *self)
{
    forget_rows(self);
    free(self);
}

/* If this fails, or the run has ended meanwhile, the stream's last event tells. */
static void on_rows(void *context, const message *reply)
{
    follower *self = context;
    json_t *run = field(reply->head, "run");
    if (!run || field(run, "finished_at"))
        return;
    document_link_run(run);
    failure why;
    json_auto_t *whole = run_to_json(reply, &why);
    if (!whole)
        return;
    AUTO_BUFFER buffer text = {0};
    json_append(&text, whole);
    exchange_send_event(self->http, "progress", buffer_text(&text), false);
}

static void ask_for_rows(follower *self, const json_t *run)
{
    message *request = signed_request(self->http, "get");
    field_set(request->head, "run", field(run, "id")); /* `last` may be another run by now */
    self->rows_call = calls_start(exchange_gateway(self->http)->broker, exchange_key(self->http),
                                  &request, on_rows, self);
}

static void on_change(exchange *http, const message *incoming)
{
    follower *self = exchange_attached(http);
    const json_t *run = field(incoming->head, "run");
    bool finished = message_is(incoming, "reply");
    forget_rows(self);
    failure why;
    AUTO_BUFFER buffer text = {0};
    if (!reply_accepted(incoming, &why))
        exchange_fail(http, &why);
    else if (text_equal(field_text(run, "waiting_for"), "caption"))
        ask_for_rows(self, run);
    else if (append_run(&text, http, incoming))
        exchange_send_event(http, finished ? "done" : "progress", buffer_text(&text), finished);
}

void runs_follow(exchange *http)
{
    follower *self = NEW(follower);
    self->http = http;
    exchange_attach(http, self, follower_release);
    message *request = signed_request(http, "wait");
    field_set_flag(request->head, "progress", true);
    exchange_try(http, &request, on_change);
}

void runs_cancel(exchange *http)
{
    message *request = signed_request(http, "cancel");
    exchange_call(http, &request, on_run);
}

void runs_delete(exchange *http)
{
    message *request = input_request(http, "delete", "run");
    exchange_call(http, &request, relay_nothing);
}
