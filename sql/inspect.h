/* Questions that rules ask of a resolved query. */
#pragma once
#include "sql/query.h"

/* For printf's "%.*s". */
#define SQL_TEXT(query, span) (int)((span).end - (span).start), (query)->text + (span).start

/* Both accept NULL. */
bool sql_is_call(const sql_expr *expr, const char *name);
bool sql_is_operator(const sql_expr *expr, const char *symbol);
/* Follows aliases, subqueries in FROM and CTEs to the expression that computes a value. */
const sql_expr *sql_definition(const sql_expr *expr);
/* The nearest aggregate round `expr` in its own SELECT, or NULL. */
const sql_expr *sql_enclosing_aggregate(const sql_expr *expr);

/* The terms that AND joins in a SELECT's WHERE and in each ON. The caller frees `items`. */
sql_exprs sql_conditions(const sql_select *select);
/* Whether it is `column = column`, of two different sources. */
bool sql_is_link(const sql_expr *expr);
/* Whether a stored column is part of its table's primary key, or of a foreign key. */
bool sql_origin_is_key(sql_origin stored);
