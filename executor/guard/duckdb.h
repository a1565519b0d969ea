/* The guard for DuckDB, on the tree that DuckDB's own parser gives. */
#pragma once
#include "executor/files/engine.h"

/* Passes or refuses a table that is no CTE. `schema` may be NULL. */
typedef bool table_judge(void *context, const char *schema, const char *name, failure *why);

/* Gives the query without the semicolons after it, which the caller frees; NULL if it is refused.
 */
char *duckdb_guard(duck_engine *engine, source_call *call, const char *query, table_judge *judge,
                   void *context, failure *why);
