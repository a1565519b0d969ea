/* Queues operations for the store, and continues the logic once they are done.
 *
 * Keys, after the configured prefix:
 *   records            hash   tenants, keys, sources and counters
 *   run/ID             hash   `record`, and the chunks of the run's results and artifacts
 *   active, dead       index  unfinished runs, and dead letters
 *   runs/TENANT[/USER] index  every kept run
 *   documents/SOURCE   hash   the chunks of its catalog and notes
 *   report/TENANT      hash   the chunks of its latest evaluation
 *   cache/SOURCE       hash   model replies
 *   cache              index  every cached reply, by age */
#pragma once
#include "broker/core/state.h"

typedef struct {
    char text[2 * NAME_MAX_BYTES + 128];
} short_text;

__attribute__((format(printf, 1, 2))) short_text short_format(const char *format, ...);

/* What the reads since the channel's last continuation have found; borrowed. */
typedef struct {
    bytes **values;
    size_t count;
} findings;

typedef struct continuation continuation;

/* It holds only what broker_destroy can free, since it may never run. */
struct continuation {
    void (*handler)(broker *self, const continuation *then, findings found);
    request *request;
    json_t *context;    /* handed over */
    const void *recipe; /* static data */
};

storage *storage_new(void);
void storage_destroy(storage **self);

void store_put(broker *self, channel which, const char *key, const char *name, bytes *value);
/* Any operation that has no value. `name` may be NULL. */
void store_do(broker *self, channel which, op_kind kind, const char *key, const char *name);
void store_range(broker *self, channel which, op_kind kind, const char *key, const char *after,
                 int limit);
/* Runs once everything queued before it on the channel is done. On the channel of records, that
 * includes every change made so far to a run or a record. */
void store_then(broker *self, channel which, continuation then);
/* Takes *outgoing, and sends it once every change made so far is stored. */
void store_then_send(broker *self, const peer *to, message **outgoing);

/* For broker.c. */
bool storage_is_busy(const storage *self, channel which);
store_batch *storage_take_batch(storage *self, channel which);
bool storage_batch_found_no_room(const storage *self);
void storage_finish_batch(broker *self, channel which);

/* blobs.c: values of any size, in chunks under one name. */

/* Small blobs travel with the records, and large ones in bulk. */
channel blob_channel(size_t size);
void blob_put(broker *self, const char *key, const char *name, bytes *value);
/* Follow it with store_then on blob_channel(size), and join the findings there. */
void blob_get(broker *self, const char *key, const char *name, size_t size);
void blob_remove(broker *self, const char *key, const char *name, size_t size);
/* The caller releases the result, which is NULL if a chunk is missing. */
bytes *blob_join(findings found);

/* walk.c: visits an index from its start, a page at a time. */

typedef struct {
    channel channel;
    /* False ends the walk. */
    bool (*visit)(broker *self, const char *member, json_t *context);
    void (*finish)(broker *self, json_t *context);
} walk_recipe;

/* `context` is handed over. */
void walk_index(broker *self, const char *key, const walk_recipe *recipe, json_t *context);
