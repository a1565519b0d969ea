#include "gateway/api/runs.h"
#include "client/run_output.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "gateway/api/input.h"
#include "gateway/api/relay.h"
#include "gateway/documents.h"
#include "gateway/http/row_stream.h"
#include <stdlib.h>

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

/* False after failing the exchange. */
static bool open_long_run(exchange *http, const message *reply, body_writer *out)
{
    json_t *run = field(reply->head, "run");
    document_link_run(run);
    return row_stream_open(http, reply, row_text_run(run), NULL, out);
}

static void on_run(exchange *http, const message *reply)
{
    body_writer writer;
    if (!run_is_long(reply))
        respond_with_run(http, reply, MHD_HTTP_OK);
    else if (open_long_run(http, reply, &writer))
        exchange_respond(http, exchange_stream(http, MEDIA_JSON, writer));
}

static void on_stored(exchange *http, const message *reply)
{
    respond_with_run(http, reply, MHD_HTTP_ACCEPTED);
}

/* `saved` is the question that the path names, or NULL. */
static void submit(exchange *http, const char *saved, bool wait)
{
    bool is_bare = saved && exchange_body(http)->size == 0;
    json_auto_t *body = is_bare ? json_object() : input_object(http, NULL);
    if (!body)
        return;
    if (saved)
        field_set_text(body, "saved", saved);
    AUTO_MESSAGE message *request = signed_request(http, "submit");
    field_set(request->head, "request", body);
    field_set_flag(request->head, "wait", wait);
    if (input_copy_idempotency_key(http, body) && (!wait || input_choose_rows(http, request)))
        exchange_call(http, &request, wait ? on_run : on_stored);
}

void runs_ask(exchange *http)
{
    submit(http, NULL, true);
}

void runs_ask_saved(exchange *http)
{
    submit(http, exchange_argument(http), true);
}

void runs_submit(exchange *http)
{
    submit(http, NULL, false);
}

void runs_repeat_shared(exchange *http)
{
    static const char *const known[] = {"run", "idempotency_key", NULL};
    json_auto_t *body = exchange_body(http)->size > 0 ? input_object(http, known) : json_object();
    if (!body || !input_copy_idempotency_key(http, body))
        return;
    message *request = input_request(http, "share.run", "name");
    field_set_flag(request->head, "sign", true);
    /* The connection sends it again after an outage. */
    field_set_text(request->head, "idempotency_key", digest_random().hex);
    fields_copy(request->head, body, known);
    exchange_call(http, &request, on_stored);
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
    input_copy_query(http, request, "user");
    input_copy_query(http, request, "cursor");
    input_copy_query(http, request, "search");
    if (text_equal(exchange_query(http, "conversations"), "true"))
        field_set_flag(request->head, "conversations", true);
    if (input_copy_counts(http, request->head, (const char *[]){"limit", "older_than_s", NULL}))
        exchange_call(http, &request, on_page);
}

void runs_get(exchange *http)
{
    AUTO_MESSAGE message *request = signed_request(http, "get");
    input_copy_query(http, request, "step");
    if (input_choose_rows(http, request))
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
    /* Rows in several groups come only with the last event, which nothing has to wait behind. */
    if (field(reply->head, "next"))
        field_set(run, "answer", NULL);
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
    input_choose_rows(self->http, request);
    self->rows_call = calls_start(exchange_gateway(self->http)->broker, exchange_key(self->http),
                                  &request, on_rows, self);
}

static void send_long_run(exchange *http, const message *reply)
{
    body_writer writer;
    if (open_long_run(http, reply, &writer))
        exchange_send_last_event(http, "done", writer);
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
    else if (finished && run_is_long(incoming))
        send_long_run(http, incoming);
    else if (append_run(&text, http, incoming))
        exchange_send_event(http, finished ? "done" : "progress", buffer_text(&text), finished);
}

void runs_follow(exchange *http)
{
    follower *self = NEW(follower);
    self->http = http;
    exchange_attach(http, self, follower_release);
    AUTO_MESSAGE message *request = signed_request(http, "wait");
    field_set_flag(request->head, "progress", true);
    if (input_choose_rows(http, request))
        exchange_try(http, &request, on_change);
}

void runs_cancel(exchange *http)
{
    message *request = signed_request(http, "cancel");
    field_set_flag(request->head, "groups", true);
    exchange_call(http, &request, on_run);
}

void runs_delete(exchange *http)
{
    message *request = input_request(http, "delete", "run");
    exchange_call(http, &request, relay_nothing);
}

static void on_deleted(exchange *http, const message *reply)
{
    json_object_del(reply->head, "with_artifacts");
    relay_fields(http, reply);
}

/* A filter that is misspelt or empty would otherwise widen the deletion. */
static bool is_clear_deletion(const exchange *http, const json_t *filter)
{
    bool wants_all = text_equal(exchange_query(http, "all"), "true");
    size_t understood =
        json_object_size(filter) + wants_all + (exchange_query(http, "tenant") != NULL);
    return exchange_query_count(http) == understood && (wants_all || json_object_size(filter) > 0);
}

static void refuse_unclear_deletion(exchange *http, const message *caller)
{
    (void)caller;
    exchange_respond(http,
                     response_error(MHD_HTTP_BAD_REQUEST, KIND_INVALID_REQUEST,
                                    "choose the runs with state, db, user or older_than_s, each "
                                    "once and with a value, or with all=true"));
}

void runs_delete_matching(exchange *http)
{
    json_auto_t *filter = json_object();
    for (const char *const *name = (const char *[]){"state", "db", "user", NULL}; *name; name++)
        if (exchange_query(http, *name))
            field_set_text(filter, *name, exchange_query(http, *name));
    if (!input_copy_counts(http, filter, (const char *[]){"older_than_s", NULL}))
        return;
    if (!is_clear_deletion(http, filter)) {
        message *identify = message_new("whoami"); /* a wrong key is told so first */
        exchange_call(http, &identify, refuse_unclear_deletion);
        return;
    }
    message *request = input_request(http, "delete", "run");
    field_set(request->head, "filter", filter);
    exchange_call(http, &request, on_deleted);
}
