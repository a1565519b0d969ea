/* Parses a query's tokens into its SELECTs, sources and expressions. */
#pragma once
#include "sql/query.h"

/* Sets query->root. False when the tokens are not one SELECT that can be read. */
bool parse_select(sql_query *query);
