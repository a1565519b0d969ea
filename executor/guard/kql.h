/* The guard for Kusto's query language. docs/kusto-elasticsearch.md lists what it refuses. */
#pragma once
#include "common/failure.h"

/* A refusal is invalid_sql, and says what and where. */
bool kql_guard(const char *query, size_t size, failure *why);
