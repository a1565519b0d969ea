/* Ties each name of a parsed query to the catalog, one SELECT at a time. */
#pragma once
#include "sql/query.h"

/* False when its stars, or its chain of CTEs, grow too large. */
bool sql_bind(sql_query *query);
