/* What the names in a PostgreSQL query refer to, as far as hidden tables and columns need it. Where
 * the server could read a name in two ways, both must be harmless. */
#pragma once
#include "common/buffer.h"
#include "common/failure.h"

/* One query being checked. */
typedef struct {
    const char *query;
    const json_t *guard;
    bool in_doubt;
    failure *why;
} review;

/* Refuses the query at the node's `location`, if it has one, and returns false. */
__attribute__((format(printf, 3, 4))) bool review_refuse(review *self, const json_t *node,
                                                         const char *format, ...);
/* The text of a list's String node, counting back from 0 for the last. NULL when there is none. */
const char *name_from_end(const json_t *names, size_t distance);

/* One level of a query. */
typedef struct scope {
    const struct scope *outer;
    const json_t *ctes;
    size_t visible_cte_count;
    buffer items;     /* what FROM brings in; release it */
    bool inside_from; /* there, only some of the items can be seen */
} scope;

/* Adds a node of FROM, and checks the tables that it names and how it joins them. */
bool scope_add(scope *self, review *under, const json_t *node);
/* Checks a ColumnRef. */
bool scope_check_column(const scope *self, review *under, const json_t *reference);
