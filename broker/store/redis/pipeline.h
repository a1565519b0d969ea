/* One connection to Redis that carries one batch at a time, and never blocks. */
#pragma once
#include "broker/store/batch.h"
#include "broker/store/redis/address.h"
#include <poll.h>

/* How a batch is turned into commands. */
typedef struct {
    const char *prefix;
    const char *token; /* that the lease must hold */
    const char *write_script;
    const char *room_script;
    int replicas;
} pipeline_terms;

typedef struct pipeline pipeline;

/* Takes the connection, and borrows the terms. */
pipeline *pipeline_new(redis_link *connection, const pipeline_terms *terms);
void pipeline_destroy(pipeline **self);

/* False in the middle of writing a command. */
bool pipeline_can_begin(const pipeline *self);
/* `lease_ms` above 0 renews the lease with the batch. `ask_room` fills in store_full. */
void pipeline_begin(pipeline *self, store_batch *batch, int lease_ms, bool ask_room);
struct pollfd pipeline_poll_entry(const pipeline *self);
bool pipeline_progress(pipeline *self, short ready, bool *done, failure *why);

/* The scripts' texts. */
extern const char WRITE_SCRIPT[];
extern const char ROOM_SCRIPT[];
