#include "common/clock.h"
#include "common/json.h"
#include "common/settings.h"
#include "common/text.h"
#include "gateway/http/exchange_state.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { EVENT_BLOCK_BYTES = 16 << 10, BODY_BLOCK_BYTES = 64 << 10, KEEP_ALIVE_MS = 15000 };

const char *exchange_method(const exchange *self)
{
    return self->method;
}

const char *exchange_path(const exchange *self)
{
    return self->path;
}

const char *exchange_header(const exchange *self, const char *name)
{
    return MHD_lookup_connection_value(self->connection, MHD_HEADER_KIND, name);
}

const char *exchange_query(const exchange *self, const char *name)
{
    const char *value = MHD_lookup_connection_value(self->connection, MHD_GET_ARGUMENT_KIND, name);
    return value && *value ? value : NULL;
}

size_t exchange_query_count(const exchange *self)
{
    return (size_t)MHD_get_connection_values(self->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL);
}

const buffer *exchange_body(const exchange *self)
{
    return &self->body;
}

const char *exchange_cookie(const exchange *self, cookie_kind which)
{
    return cookie_find(self->connection, which);
}

const char *exchange_key(const exchange *self)
{
    static const char scheme[] = "Bearer ";
    const char *key = exchange_header(self, "X-API-Key");
    if (key && *key)
        return page_key_resolve(self->connection, key);
    const char *authorization = exchange_header(self, "Authorization");
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return "";
    key = authorization + strlen(scheme);
    return key + strspn(key, " ");
}

bool exchange_read_acting(exchange *self, failure *why)
{
    const char *text = exchange_header(self, "X-Askq-As");
    self->acting = text ? json_loads(text, JSON_REJECT_DUPLICATES, NULL) : NULL;
    return !text || json_is_object(self->acting) ||
           fail(why, KIND_INVALID_REQUEST,
                "X-Askq-As must be a JSON object, such as {\"groups\": [\"sales\"]}");
}

const char *exchange_argument(const exchange *self)
{
    return self->argument;
}

void exchange_set_argument(exchange *self, const char *text, size_t size)
{
    free(self->argument);
    self->argument = text_copy_size(text, size);
}

const gateway *exchange_gateway(const exchange *self)
{
    return self->shared;
}

void exchange_receive_file(exchange *self, int fd, exchange_handler *on_written)
{
    assert(self->awaits_leave);
    self->file_fd = fd;
    self->on_file = on_written;
    exchange_wake(self);
}

static void receive(void *context, const message *incoming)
{
    exchange *self = context;
    failure why;
    if (self->wants_refusals || reply_accepted(incoming, &why))
        self->on_message(self, incoming);
    else
        exchange_fail(self, &why);
}

static void call(exchange *self, const char *key, message **request, reply_handler *handler,
                 bool wants_refusals)
{
    if (self->acting)
        json_object_set((*request)->head, "as", self->acting);
    self->on_message = handler;
    self->wants_refusals = wants_refusals;
    self->call = calls_start(self->shared->broker, key, request, receive, self);
}

void exchange_call(exchange *self, message **request, reply_handler *on_accepted)
{
    call(self, exchange_key(self), request, on_accepted, false);
}

void exchange_try(exchange *self, message **request, reply_handler *on_any)
{
    call(self, exchange_key(self), request, on_any, true);
}

void exchange_call_as_gateway(exchange *self, message **request, reply_handler *on_accepted)
{
    call(self, setting_text("gateway_key"), request, on_accepted, false);
}

void exchange_try_as_gateway(exchange *self, message **request, reply_handler *on_any)
{
    call(self, setting_text("gateway_key"), request, on_any, true);
}

void exchange_limit_wait(exchange *self, int64_t patience_ms)
{
    self->give_up_at_ms = clock_monotonic_ms() + patience_ms;
}

void exchange_attach(exchange *self, void *state, void (*release)(void *state))
{
    assert(!self->state);
    self->state = state;
    self->release_state = release;
}

void *exchange_attached(const exchange *self)
{
    return self->state;
}

void exchange_respond(exchange *self, response outgoing)
{
    assert(!self->outgoing.content);
    self->outgoing = outgoing;
    waiting_room_leave(self->room, &self->place);
}

void exchange_fail(exchange *self, const failure *why)
{
    if (self->writer.write) {
        self->stream_broken = true;
        exchange_wake(self);
        return;
    }
    if (!self->sends_events) {
        exchange_respond(self, response_failure(why));
        return;
    }
    json_auto_t *body = json_pack("{so}", "error", failure_to_json(why));
    AUTO_BUFFER buffer data = {0};
    json_append(&data, body);
    exchange_send_event(self, "error", buffer_text(&data), true);
}

static void refill(exchange *self)
{
    self->sent = 0;
    if (!self->writer.write || self->stream_ended) {
        buffer_release(&self->unsent);
        return;
    }
    buffer_truncate(&self->unsent, 0);
    body_state state = self->writer.write(self->writer.state, &self->unsent);
    self->stream_ended = state == BODY_ENDS;
    self->stream_broken |= state == BODY_BREAKS;
    if (self->stream_ended && self->sends_events)
        buffer_append_char(&self->unsent, '\n');
}

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room)
{
    (void)position;
    exchange *self = context;
    if (self->sent == self->unsent.size)
        refill(self);
    if (self->place.deserted || self->stream_broken)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t left = self->unsent.size - self->sent;
    if (left > 0) {
        size_t size = left < room ? left : room;
        memcpy(out, self->unsent.data + self->sent, size);
        self->sent += size;
        return (ssize_t)size;
    }
    if (self->stream_ended)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (!self->place.taken)
        waiting_room_enter(self->room, &self->place);
    return 0;
}

static response stream_response(exchange *self, const char *media_type, size_t block_bytes)
{
    return response_new(
        MHD_HTTP_OK, media_type,
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, block_bytes, read_stream, self, NULL));
}

response exchange_stream(exchange *self, const char *media_type, body_writer writer)
{
    self->writer = writer;
    return stream_response(self, media_type, BODY_BLOCK_BYTES);
}

void exchange_wake(exchange *self)
{
    waiting_room_leave(self->room, &self->place);
}

static void begin_event(exchange *self, const char *name)
{
    if (!self->sends_events) {
        response stream = stream_response(self, "text/event-stream", EVENT_BLOCK_BYTES);
        response_set_header(stream, "X-Accel-Buffering", "no"); /* or nginx holds events back */
        self->sends_events = true;
        exchange_respond(self, stream);
    }
    buffer_printf(&self->unsent, "event: %s\ndata: ", name);
}

void exchange_send_last_event(exchange *self, const char *name, body_writer writer)
{
    begin_event(self, name);
    self->writer = writer;
    exchange_wake(self);
}

void exchange_send_event(exchange *self, const char *name, const char *data, bool last)
{
    begin_event(self, name);
    buffer_append_text(&self->unsent, data);
    buffer_append_text(&self->unsent, "\n\n");
    self->stream_ended = last;
    self->keep_alive_at_ms = clock_monotonic_ms() + KEEP_ALIVE_MS;
    waiting_room_leave(self->room, &self->place);
}

size_t exchange_unread_bytes(const exchange *self)
{
    return self->unsent.size - self->sent;
}

void exchange_tick(exchange *self)
{
    int64_t now_ms = clock_monotonic_ms();
    if (self->give_up_at_ms != 0 && now_ms >= self->give_up_at_ms) {
        failure why;
        fail(&why, KIND_NO_BROKER, "the broker does not answer");
        exchange_detach(self);
        exchange_fail(self, &why);
    } else if (self->sends_events && !self->writer.write && now_ms >= self->keep_alive_at_ms) {
        /* A comment, so that a proxy does not close a quiet stream. */
        buffer_append_text(&self->unsent, ": waiting\n\n");
        self->keep_alive_at_ms = now_ms + KEEP_ALIVE_MS;
        waiting_room_leave(self->room, &self->place);
    }
}

void exchange_detach(exchange *self)
{
    calls_forget(self->shared->broker, self->call);
    if (self->state)
        self->release_state(self->state);
    self->state = NULL;
}

void exchange_destroy(exchange **self)
{
    exchange *ended = *self;
    if (!ended)
        return;
    assert(!ended->place.taken);
    exchange_detach(ended);
    if (ended->writer.release)
        ended->writer.release(ended->writer.state);
    if (ended->outgoing.content)
        MHD_destroy_response(ended->outgoing.content);
    buffer_release(&ended->body);
    buffer_release(&ended->unsent);
    free(ended->argument);
    json_decref(ended->acting);
    free(ended);
    *self = NULL;
}
