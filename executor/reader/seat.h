/* A place in a reader for one source and its session. */
#pragma once
#include "executor/advice/knowledge.h"
#include "executor/reader/channel.h"
#include "executor/reader/order.h"
#include "executor/source/driver.h"

/* Start from {0}. */
typedef struct {
    source_info source;
    char *password;
    json_t *guard;
    knowledge known;
    const dialect *language; /* NULL while empty */
    const driver *engine;
    source_config config;
    void *session; /* NULL until it is needed, and again once idle */
    int64_t used_ms;

    bool is_jailed; /* at least in part; such a seat is never filled or opened again */
    char *jail_gap; /* why a file's reader is not fully jailed, or NULL */
} seat;

/* Copies the order's source, in place of any other. */
void seat_fill(seat *self, const order *from, const channel_parts *documents);
/* Makes sure of a session. For a file, this is where the reader enters its jail. */
bool seat_open(seat *self, source_call *call, failure *why);
void seat_close(seat *self);
void seat_empty(seat *self);
