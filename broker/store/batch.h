/* What the broker's logic asks of storage: hashes, and indexes of strings in byte order.
 * A batch's writes happen at once, and then its reads. */
#pragma once
#include "common/bytes.h"
#include <stdbool.h>
#include <sys/queue.h>

/* The first two each have a connection to Redis, so that bulk data never delays a record. The third
 * leads to the result store, where a key is a folder and a field is a file; see objects.h. */
typedef enum { CHANNEL_RECORDS, CHANNEL_BULK, CHANNEL_RESULTS, CHANNEL_COUNT } channel;
#define REDIS_CHANNEL_COUNT CHANNEL_RESULTS

typedef enum {
    OP_PUT,        /* key, field, value */
    OP_REMOVE,     /* key, field */
    OP_DELETE,     /* key */
    OP_INDEX,      /* key, field */
    OP_UNINDEX,    /* key, field */
    OP_GET,        /* key, field: finds one value, which may be NULL */
    OP_GET_ALL,    /* key: finds each field and then its value */
    OP_RANGE,      /* key, limit: finds the members after `field`, or from the start for NULL */
    OP_RANGE_BACK, /* the same, downwards */
    OP_NONE,       /* holds a place in the order */
} op_kind;

typedef struct store_op {
    TAILQ_ENTRY(store_op) entry;
    op_kind kind;
    const char *key;
    const char *field;
    bytes *value;
    int limit;
    bytes **found;
    size_t found_count;
    char *error; /* why the result store could not do it, or NULL */
} store_op;

typedef struct {
    TAILQ_HEAD(, store_op) ops;
    bool store_full; /* set by whoever carries out a batch of records */
    bool frees_much; /* it ends a large deletion, after which Redis's log is worth rewriting */
} store_batch;

static inline bool op_writes(const store_op *op)
{
    return op->kind < OP_GET;
}

/* Adds a copy to what a read has found; NULL data stands for an absent value. */
void op_add_found(store_op *op, const void *data, size_t size);
/* The same, but it shares the value. */
void op_share_found(store_op *op, bytes *value);
