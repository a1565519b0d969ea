/* What a query says about its result's columns, for the choice of a chart. */
#pragma once
#include "proto/chart/origin.h"
#include "sql/query.h"

/* Release the result, which borrows from the catalog. It has no columns when `query` is NULL or
 * some of them are not known. */
result_origin sql_result_origin(const sql_query *query);
