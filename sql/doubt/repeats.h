/* Whether, by the keys, a FROM gives some of its sources' rows more than once. */
#pragma once
#include "common/buffer.h"
#include "sql/query.h"
#include <stdint.h>

typedef uint64_t source_set; /* by position in one FROM */
typedef LIST_OF(const sql_expr *) expr_list;

static inline source_set source_set_of(const sql_source *source)
{
    return (source_set)1 << source->position;
}

typedef struct {
    const sql_source *repeater; /* may match one row many times. NULL when no source can */
    bool is_child;              /* its own foreign key joins it, so the keys say that it does */
} repetition;

/* Of the rows of `once`, among those that agree on each expression of `fixed`. */
repetition repeats_find(const sql_select *select, source_set once, const expr_list *fixed);
/* Whether each row of its FROM that passes the WHERE is one row of its result. */
bool repeats_passes_rows_on(const sql_select *select);
/* Appends the columns that tell the source's rows apart. False when there are none. */
bool repeats_append_identity(buffer *out, const sql_query *query, const sql_source *source);
