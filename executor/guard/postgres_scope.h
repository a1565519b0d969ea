/* What the names in a PostgreSQL query refer to, as far as hidden tables and columns need it. Where
 * the server could read a name in two ways, both must be harmless. */
#pragma once
#include "common/buffer.h"
#include "common/failure.h"
#include "sql/parse/tree.h"

/* One query being checked. */
typedef struct {
    const char *query;
    const json_t *guard;
    size_t marks; /* how many parameters it will have values for */
    bool in_doubt;
    failure *why;
} review;

/* Refuses the query at the node's `location`, if it has one, and returns false. */
__attribute__((format(printf, 4, 5))) bool review_refuse(review *self, failure_cause cause,
                                                         const tree *node, const char *format, ...);

/* The first schema of the search path that has `name` among the guard's `group`, which is
 * "relations" or "functions"; NULL when none has. */
const char *schema_on_path(const json_t *guard, const char *group, const char *name);

/* One level of a query. */
typedef struct scope {
    const struct scope *outer;
    const tree *first_cte;
    size_t visible_cte_count;
    buffer items;     /* what FROM brings in; release it */
    bool inside_from; /* there, only some of the items can be seen */
} scope;

/* Adds a node of FROM, and checks the tables that it names and how it joins them. */
bool scope_add(scope *self, review *under, const tree *node);
/* Checks a ColumnRef. */
bool scope_check_column(const scope *self, review *under, const tree *reference);
