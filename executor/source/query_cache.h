/* Keeps what was made from a few recent queries, since schedules, saved queries and programs send
 * the same text again and again. A value is taken out while in use, so nothing frees it meanwhile.
 */
#pragma once
#include <stddef.h>

enum { QUERY_CACHE_PLACES = 16, QUERY_CACHE_TEXT_MAX_BYTES = 2048 };

typedef void query_cache_discard(void *value);

typedef struct {
    char *text;
    void *value;
} query_cache_place;

/* Start from {0}. */
typedef struct {
    query_cache_place places[QUERY_CACHE_PLACES]; /* the oldest first */
    size_t count;
} query_cache;

/* Hands over the value of exactly this text. NULL when there is none. */
void *query_cache_take(query_cache *self, const char *text);
/* Takes `value`, and discards it if the text is too long. A full cache discards its oldest. */
void query_cache_put(query_cache *self, const char *text, void *value,
                     query_cache_discard *discard);
void query_cache_clear(query_cache *self, query_cache_discard *discard);
