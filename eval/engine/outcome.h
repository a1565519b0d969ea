/* What came of a query: the `gold` or the `prediction` of a row.
 *
 * It has "sql", and "plan" unless that is one query. Once executed it has "error", or else
 * "columns", "row_count", "truncated", "preview" and "digest". */
#pragma once
#include "proto/message.h"

/* A new outcome with only the query or plan of `from`, ready to be executed again. */
json_t *outcome_query(const json_t *from);
/* A new outcome with the query or plan of a model's run. */
json_t *outcome_planned(const json_t *run);
/* Adds the result or error in the reply to a `submit`. */
void outcome_record(json_t *outcome, const message *reply);

/* The digest of its set of rows; NULL when it failed or was cut, so that it equals nothing. */
const char *outcome_digest(const json_t *outcome);
