/* Queues operations for the store, and continues the logic once they are done.
 *
 * Keys, after the configured prefix:
 *   records            hash   tenants, keys, sources and counters: see records.h
 *   run/ID             hash   `record`, and the run's small results and artifacts
 *   result/FOLDER      hash   the pieces of a large one, when there is no result store
 *   results            index  those folders
 *   active, dead       index  unfinished runs, and dead letters
 *   runs/TENANT[/USER] index  every kept run
 *   failed/TENANT[/USER], partial/TENANT[/USER]  index  those that ended so
 *   documents/SOURCE   hash   the chunks of its catalog and notes
 *   report/TENANT      hash   the chunks of its latest evaluation
 *   cache/SOURCE       hash   model replies
 *   cache              index  every cached reply, by age */
#pragma once
#include "broker/base/env.h"
#include "broker/store/batch.h"

typedef struct storage storage;

/* What the reads since the channel's last continuation have found; borrowed. */
typedef struct {
    bytes **values;
    size_t count;
    char *error; /* the first failure of the result store among them, or NULL */
} findings;

/* `handler` takes `state`. If the broker ends first, `abandon` takes it instead, unless NULL. */
typedef struct {
    void (*handler)(void *state, findings found);
    void *state;
    void (*abandon)(void *state);
} continuation;

storage *storage_new(const broker_env *env);
void storage_destroy(storage **self);

void store_put(storage *self, channel which, const char *key, const char *name, bytes *value);
/* Any operation that has no value. `name` may be NULL. */
void store_do(storage *self, channel which, op_kind kind, const char *key, const char *name);
void store_range(storage *self, channel which, op_kind kind, const char *key, const char *after,
                 int limit);
/* Says that something has changed which its owner will add to the next batch of records. */
void store_expect_write(storage *self);
/* Runs once everything queued before it on the channel is done. On the channel of records, that
 * includes every change made so far to a run or a record. */
void store_then(storage *self, channel which, continuation then);
/* Takes *outgoing, and sends it once every change made so far is stored. */
void store_then_send(storage *self, const peer *to, message **outgoing);
/* Whether Redis or its disk is. */
bool store_is_full(const storage *self);
/* Which of the two, in words; NULL while there is room. */
const char *store_shortage(const storage *self);
/* Says that much has just been deleted. */
void store_note_mass_deletion(storage *self);
/* Of records. */
int64_t store_batches_done(const storage *self);

/* For whoever carries the batches out. */

/* `shortage` is "" while the disk has room. */
void storage_set_disk_shortage(storage *self, const char *shortage);
bool storage_is_busy(const storage *self, channel which);
/* NULL when nothing waits. */
store_batch *storage_take_batch(storage *self, channel which);
/* Sends the batch's messages and runs its continuations. */
void storage_finish_batch(storage *self, channel which);
