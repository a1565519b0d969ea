/* What came of a query: the gold or the prediction of a row. */
#pragma once
#include "proto/shape.h"

typedef struct {
    char *sql;    /* of a plan, the text of all its blocks */
    json_t *plan; /* as written, so perhaps invalid; NULL when it is one query */

    /* Once executed, it has an error or else the rest. */
    failure *error;
    json_t *columns;
    int64_t row_count;
    bool truncated;
    json_t *preview;
    char *digest;

    json_t *recorded; /* what a report held, of which it is a view until outcome_reset */
} query_outcome;

extern const shape query_outcome_shape;

/* Keeps only the query or plan, ready to be executed again. */
void outcome_reset(query_outcome *self);
/* A new object. */
json_t *outcome_to_json(const query_outcome *self);
/* The digest of its set of rows; NULL when it failed or was cut, so that it equals nothing. */
const char *outcome_digest(const query_outcome *self);
