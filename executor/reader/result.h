/* A query's result on its way out of a reader. With `in_groups`, its rows leave in row groups while
 * the driver is still reading, and the pipe to the executor sets the pace. */
#pragma once
#include "executor/reader/order.h"
#include "executor/source/driver.h"

typedef struct {
    json_t *header; /* of the whole result, with no format yet */
    table *first;   /* its first group, marked as truncated unless it is all */
    bytes *last;    /* the group that goes with the report */
    int64_t sent;   /* the groups before that one */
} query_result;

void query_result_release(query_result *self);
#define AUTO_QUERY_RESULT __attribute__((cleanup(query_result_release)))

/* What a query runs with. Groups are written to `reports_fd`. */
typedef struct {
    const driver *engine;
    void *session;
    source_call *call;
    const order *given;
    int reports_fd;
} query_means;

/* Runs a query that has been admitted. After a failure only out->sent is filled in; if that is
 * above 0, the order can run no other query in its place. */
bool result_read(query_means means, const char *query, query_result *out, failure *why);
/* Whether `first` says how to show all of it. A few huge rows may look like a scalar or bars. */
bool result_start_is_telling(const query_result *self);
