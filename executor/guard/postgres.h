/* The PostgreSQL guard: a walk over the whole tree that the server's own parser builds. */
#pragma once
#include "common/failure.h"

/* With no source at hand, so only built-in functions pass. */
bool postgres_guard(const char *query, size_t size, failure *why);

/* For a source, by the `guard` of its catalog:
 *
 *     {"restricted": whether it has an allow or deny list, "search_path": [schemas after
 * pg_catalog], "relations": {schema: {name: {"hidden", "partial", "columns": {name: whether
 * visible}}}}, "functions": see postgres_functions.h, "operators": {refused name: true}, "server":
 * its major version}
 *
 * $1 to $marks pass. *in_doubt is set when a newer catalog might give another verdict. */
bool postgres_guard_for(const json_t *guard, const char *query, size_t marks, bool *in_doubt,
                        failure *why);
