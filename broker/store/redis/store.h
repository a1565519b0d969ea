/* Redis as the broker's store. Only the broker that holds the lease can write.
 *
 * Opening blocks, which is harmless because no run is served until it succeeds. From then on
 * nothing blocks. After any failure, close the store and open it again. */
#pragma once
#include "broker/store/batch.h"
#include "broker/store/redis/address.h"
#include <poll.h>

typedef struct store store;

typedef struct {
    redis_address *address;
    const char *prefix;
    int replicas; /* that must hold each batch */
    /* Names this broker's home. Whoever held the same one before is known to be dead, so its lease
     * need not run out first. */
    const char *home_id;
} store_options;

/* NULL with *standby set means that another broker holds the lease. */
store *store_open(const store_options *options, bool *standby, failure *why);
/* `resign` gives up the lease, so that a standby need not wait. */
void store_close(store **self, bool resign);

/* Borrowed: pid, version and the settings that decide what Redis can lose. */
json_t *store_description(const store *self);

/* Borrows the batch until store_progress says that it is done. */
void store_begin(store *self, channel which, store_batch *batch);

enum { STORE_POLL_COUNT = REDIS_CHANNEL_COUNT + 1 };
/* What to poll for. An unused entry has the descriptor -1. */
void store_poll_list(const store *self, struct pollfd list[STORE_POLL_COUNT]);
/* Reads and writes what the polled list allows, and sets done[] for each batch that has ended. */
bool store_progress(store *self, const struct pollfd list[STORE_POLL_COUNT],
                    bool done[REDIS_CHANNEL_COUNT], failure *why);
