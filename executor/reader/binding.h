/* Hands a query with parameters to a driver, which binds them. */
#pragma once
#include "executor/advice/advice.h"
#include "executor/reader/seat.h"

/* Attempts the query with the driver's marks in it, and their values in the call. A failure points
 * into the query as it was written. With no `params`, the query goes as it is. */
bool binding_attempt(const seat *at, source_call *call, const json_t *params, const char *query,
                     query_attempt *attempt, void *context, failure *why);
