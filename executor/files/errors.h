/* DuckDB's errors as failures. */
#pragma once
#include "common/failure.h"

/* Begins the name under which a DuckDB file is attached. No message gives the rest. */
#define ATTACHED_PREFIX "askq_file_"

/* `error` is JSON, or else plain text or NULL. With the `query` that failed to bind, the failure
 * gets a name and a place in it. Returns false, like fail. */
bool duck_explain(const char *error, const char *query, failure *why);
