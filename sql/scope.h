/* What a name can mean at one place in a query. */
#pragma once
#include "sql/query.h"

/* The first field of that name, or NULL. */
const sql_field *sql_source_field(const sql_query *query, const sql_source *source,
                                  const char *name);
/* The sources at [first, end) of a SELECT. */
typedef struct {
    const sql_select *select;
    size_t first, end;
} sql_scope;

/* The sources of `select` that `expr` may name. `select` is its own, or an outer one. */
sql_scope sql_scope_of(const sql_query *query, const sql_expr *expr, const sql_select *select);
/* The nearest source in the scope of `expr` that has this label. NULL for none, and for NULL. */
const sql_source *sql_scope_labelled(const sql_query *query, const sql_expr *expr,
                                     const char *label);
/* Ties a column, a star or an ordinal to what it names, or else sets its fault. The sources in its
 * scope have their fields already. */
void sql_scope_bind(const sql_query *query, sql_expr *expr);
