/* Requests to the broker, many at a time, carried across reconnections. The command, the gateway,
 * the evaluator and libaskq's public functions all stand on this. */
#pragma once
#include "proto/link.h"
#include <stdint.h>

typedef struct connection connection;

/* Takes *link. `key` goes into requests that have none, and may be NULL. It reads no setting. */
connection *connection_new(broker_link **link, const char *key);
/* Uses the settings `broker`, `credentials`, `key`, `tenant` and `reconnect_timeout`, or else the
 * local home and its owner's key. It does not wait for the broker. */
connection *connection_from_settings(failure *why);
void connection_destroy(connection **self);

/* Starts a request and returns its id. It takes *request, adds the id, the connection's key unless
 * the head has a `key` field, and an idempotency key to a submission that has none. Each request
 * gets exactly one `reply`; when no broker is reached, that holds a no_broker error. */
int64_t connection_send(connection *self, message **request);
/* For a request that could not be made: returns an id whose reply holds this error. */
int64_t connection_refuse(connection *self, const failure *why);
/* Drops a request's future messages. The run, if any, goes on. */
void connection_forget(connection *self, int64_t id);
/* The next `reply` or `progress` message, whose head has the request's `id`, or NULL after
 * timeout_ms (-1 waits for ever) or a signal. The caller destroys it. */
message *connection_receive(connection *self, int timeout_ms);

/* For a caller's own event loop: call connection_receive(self, 0) until it gives NULL whenever the
 * descriptor is readable, after sending, and at least every connection_timeout_ms. */
int connection_fd(const connection *self);
int connection_timeout_ms(const connection *self);

/* Sends one request while no other is pending, and waits for its reply, which may hold an error. */
message *connection_exchange(connection *self, message **request);
/* The same, but NULL when it was refused. */
message *connection_call(connection *self, message **request, failure *why);

/* False, with *why filled, when the message is a refusal. */
bool reply_accepted(const message *reply, failure *why);
