/* The guard for Elasticsearch's ES|QL. docs/kusto-elasticsearch.md lists what it refuses. */
#pragma once
#include "common/failure.h"

/* A refusal is invalid_sql, and says what and where. A query that passes ends outside any string,
 * bracket or block comment, so a further command may be added on a new line. */
bool esql_guard(const char *query, size_t size, failure *why);
