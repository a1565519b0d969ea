/* Requests to the broker, each with a function that receives its messages. */
#pragma once
#include "client/connection.h"

typedef struct calls calls;

/* Gets any `progress` messages, then the one `reply`. It may start and forget calls. */
typedef void call_handler(void *context, const message *incoming);

/* Takes *broker. */
calls *calls_new(connection **broker);
void calls_destroy(calls **self);

/* Takes *request and returns the call's id, which is never 0. A NULL `key` leaves the choice to
 * the connection. */
int64_t calls_start(calls *self, const char *key, message **request, call_handler *handler,
                    void *context);
/* The handler hears no more. Both accept 0 and the id of a finished call. */
void calls_forget(calls *self, int64_t id);
/* The same, and a run that the call submitted with `progress` is cancelled. */
void calls_abandon(calls *self, int64_t id);

/* Hands out what has arrived, without blocking. True if there was anything. */
bool calls_deliver(calls *self);
size_t calls_pending(const calls *self);
/* Borrowed, for its descriptor, timeout and state. */
const connection *calls_connection(const calls *self);
