/* What a query's result rests on, in a form that can be put into words for someone who reads no
 * SQL. docs/trust.md describes the fields. */
#pragma once
#include "sql/query.h"

/* A new object. NULL when a name is not resolved or there is too much to tell: a part of the
 * filters would mislead. */
json_t *sql_basis(const sql_query *query);
