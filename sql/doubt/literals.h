/* The texts that a query compares with stored values, and whether any row holds them. */
#pragma once
#include "sql/doubt/look.h"

typedef struct {
    const sql_expr *test;  /* =, <>, IN or LIKE */
    const sql_expr *value; /* the column, perhaps inside lower(), trim() or a JSON path */
    const sql_expr *column;
    const sql_expr *literal;
} sql_sought_text;

typedef LIST_OF(sql_sought_text) sql_sought_texts;

/* The first few that the catalog does not show to be stored. The caller frees `items`. */
sql_sought_texts sql_unconfirmed_texts(const sql_query *query);
/* Whether any row of its table holds it. */
look_outcome sql_look_for_text(const sql_looker *looker, const sql_query *query,
                               const sql_sought_text *sought);
