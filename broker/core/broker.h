/* The broker's logic: a pure state machine. Events and the time go in; messages and batches for
 * the store come out. It opens no socket and reads no clock, so a simulator can drive it.
 *
 * A broker starts by loading its state. When a batch fails, destroy the broker and make a new one:
 * nothing that depended on the batch has been sent. Times are microseconds since the Unix epoch,
 * and never decrease. */
#pragma once
#include "broker/base/env.h"
#include "broker/store/batch.h"

typedef struct broker broker;

/* `seed` is a secret from which ids and keys are drawn. `host` is shared, and its fields go into
 * the owner's status. */
broker *broker_new(const broker_config *config, broker_outlet outlet, const char *seed,
                   json_t *host, int64_t now);
void broker_destroy(broker **self);

/* False while it is loading, when it must be given no messages. */
bool broker_is_ready(const broker *self);
/* Why it will never be ready, or NULL. */
const failure *broker_obstacle(const broker *self);
/* Whether the peer has joined as a worker, and so may send large results. */
bool broker_knows_worker(const broker *self, const peer *who);

/* Takes *incoming. `granted_role` is what the peer's credentials allow, or NULL for a local peer,
 * which may take any role. */
void broker_receive(broker *self, const peer *from, const char *granted_role, message **incoming,
                    int64_t now);
/* Call it about ten times a second. */
void broker_tick(broker *self, int64_t now);
/* Says why Redis's disk has no room for new runs, or with "" that it has. */
void broker_set_disk_shortage(broker *self, const char *shortage);
/* Gives waiting tasks to workers. Call it after any events, before waiting for more. */
void broker_dispatch(broker *self, int64_t now);

/* The channel's next batch, or NULL if there is none or one is under way. The broker owns it. */
store_batch *broker_next_batch(broker *self, channel which);
/* The batch has been carried out, and its reads are filled in. */
void broker_batch_done(broker *self, channel which, int64_t now);
