/* The pieces of large results and artifacts. Each result has a folder, in which its pieces are
 * numbered. A folder is in the result store, or else in Redis, where the index `results` lists it.
 *
 * The result store may carry out a batch in any order, so read or delete only what is known to be
 * stored. Its failures come as findings.error: follow every operation with a continuation. */
#pragma once
#include "broker/store/storage.h"

typedef struct {
    const char *name;
    bool in_redis;
} folder;

channel folder_channel(bool in_redis);
void piece_put(storage *self, folder where, int64_t number, bytes *content);
/* Finds one value, which is NULL if there is no such piece. */
void piece_get(storage *self, folder where, int64_t number);
void folder_delete(storage *self, folder deleted);
/* Finds the names after `after`, or from the start for NULL. */
void folders_list(storage *self, bool in_redis, const char *after, int limit);
