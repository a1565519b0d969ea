/* One HTTP request and its response, as a route's handler sees them. A handler either responds or
 * calls the broker; the connection is suspended until a later function responds. */
#pragma once
#include "gateway/calls.h"
#include "gateway/http/children.h"
#include "gateway/http/cookies.h"
#include "gateway/http/fetch.h"
#include "gateway/http/response.h"

/* What all exchanges share. */
typedef struct {
    calls *broker;
    fetcher *fetches;
    const broker_link *link; /* the one under `broker` */
    char *url;               /* where this process listens */
    children *offspring;
} gateway;

typedef struct exchange exchange;
typedef void exchange_handler(exchange *self);
typedef void reply_handler(exchange *self, const message *incoming);

/* The request. Text is borrowed, and NULL when absent. */

const char *exchange_method(const exchange *self);
const char *exchange_path(const exchange *self);
const char *exchange_header(const exchange *self, const char *name);
const char *exchange_query(const exchange *self, const char *name);
size_t exchange_query_count(const exchange *self);
const buffer *exchange_body(const exchange *self);
const char *exchange_cookie(const exchange *self, cookie_kind which);
/* The caller's API key, or the secret of their sign-in; "" when there is none. */
const char *exchange_key(const exchange *self);
/* Takes in the header X-Askq-As, which then goes with each call that has the caller's key. */
bool exchange_read_acting(exchange *self, failure *why);
/* The part of the path that the route leaves open, such as a run's id. */
const char *exchange_argument(const exchange *self);
void exchange_set_argument(exchange *self, const char *text, size_t size);
const gateway *exchange_gateway(const exchange *self);

/* For a handler that is called before the body is read: writes the body to `fd`, which stays the
 * caller's, and then calls `on_written`. A body past the setting upload_mb is refused instead. */
void exchange_receive_file(exchange *self, int fd, exchange_handler *on_written);

/* The broker. Each call takes *request. */

/* Calls with the caller's key. A refusal becomes the response; the handler gets anything else. */
void exchange_call(exchange *self, message **request, reply_handler *on_accepted);
/* The same, but the handler gets refusals too. */
void exchange_try(exchange *self, message **request, reply_handler *on_any);
/* As exchange_call, with the gateway's own key: for health, metrics and signed links. */
void exchange_call_as_gateway(exchange *self, message **request, reply_handler *on_accepted);
void exchange_try_as_gateway(exchange *self, message **request, reply_handler *on_any);
/* Responds with no_broker if the request is still waiting after this long. */
void exchange_limit_wait(exchange *self, int64_t patience_ms);

/* Keeps one thing for a handler of several steps. `release` runs when the exchange ends, which it
 * also does when the client leaves. */
void exchange_attach(exchange *self, void *state, void (*release)(void *state));
void *exchange_attached(const exchange *self);

/* The response. */

typedef enum { BODY_GOES_ON, BODY_ENDS, BODY_BREAKS } body_state;

/* Makes a body as the client takes it. After BODY_GOES_ON with nothing appended, it is not called
 * again until exchange_wake. BODY_BREAKS drops the connection, so the client sees a failure. */
typedef struct {
    body_state (*write)(void *state, buffer *out);
    void (*release)(void *state);
    void *state;
} body_writer;

void exchange_respond(exchange *self, response outgoing);
void exchange_fail(exchange *self, const failure *why);
/* Sends a server-sent event, starting the stream with the first. */
void exchange_send_event(exchange *self, const char *name, const char *data, bool last);
/* Of the events that the client has not yet taken. */
size_t exchange_unread_bytes(const exchange *self);
/* Ends the stream with an event whose data, one line with its line break, comes from `writer`. */
void exchange_send_last_event(exchange *self, const char *name, body_writer writer);
/* Takes `writer`. Add any headers to the result, and respond with it. */
response exchange_stream(exchange *self, const char *media_type, body_writer writer);
void exchange_wake(exchange *self);
