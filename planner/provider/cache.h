/* The broker's cache of model replies, which it keeps apart for each source. */
#pragma once
#include "common/digest.h"
#include "planner/job.h"
#include "planner/provider/models.h"

enum { CACHE_KEYS_MAX = 256, CACHE_ENTRY_MAX_BYTES = 1 << 20 };

/* The key for one request to one model. `purpose` names the entry's format and its version. */
digest cache_key(const char *purpose, const model *target, const char *request);

/* A message with a part for each key, empty for a miss, which the caller destroys. NULL when the
 * broker would not say. */
message *cache_get(job *asker, const source_info *source, const digest *keys, size_t count);
void cache_put(const job *asker, const source_info *source, const digest *keys,
               bytes *const *values, size_t count);
