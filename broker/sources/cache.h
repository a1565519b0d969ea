/* Model replies, kept for each source within one size cap. */
#pragma once
#include "broker/sources/sources.h"

typedef struct cache cache;

cache *cache_new(const broker_env *env, storage *store, records *kept, const sources *known,
                 const dispatcher *workers);
void cache_destroy(cache **self);

/* Drops the oldest replies while the cache is too large or they have expired. `thorough` also
 * drops what removed sources have left in the index. False when a trim is already under way. */
bool cache_trim(cache *self, bool thorough);
bool cache_is_too_large(const cache *self);
/* Drops the replies with these keys, which were put between the two times. */
void cache_forget(cache *self, const char *source_id, const text_list *keys, int64_t from,
                  int64_t until);
/* A thorough trim must follow. */
void cache_forget_source(cache *self, const char *source_id);

typedef void cache_handler(cache *self, call *asked);
cache_handler on_cache_get, on_cache_put;
