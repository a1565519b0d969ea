/* What exchange.c and server.c share, and no handler sees. */
#pragma once
#include "gateway/http/exchange.h"
#include "gateway/http/waiting_room.h"

struct exchange {
    const gateway *shared;
    waiting_room *room;

    struct MHD_Connection *connection;
    const char *method;
    const char *path;
    char *argument;
    json_t *acting; /* from X-Askq-As, or NULL */
    buffer body;
    size_t uploaded_bytes;
    bool handled;
    bool awaits_leave; /* the body is a file, and is not read until the handler asks for it */
    int file_fd;
    exchange_handler *on_file; /* from then until the body has ended */

    int64_t call;
    reply_handler *on_message;
    bool wants_refusals;
    int64_t give_up_at_ms; /* 0 for never */
    void *state;
    void (*release_state)(void *state);

    waiting_place place;
    response outgoing; /* set, and not yet queued */
    bool sends_events;
    bool stream_ended;
    bool stream_broken;
    body_writer writer; /* of the rest of the stream, if it has `write` */
    buffer unsent;
    size_t sent; /* of that */
    int64_t keep_alive_at_ms;
};

/* Stops listening to the broker, and releases what a handler attached. */
void exchange_detach(exchange *self);
/* The timed work of an exchange that waits. */
void exchange_tick(exchange *self);
void exchange_destroy(exchange **self);
