/* Small queries by which a rule checks its suspicion on the data. The rules write them, and whoever
 * holds the connection runs them. */
#pragma once
#include "proto/table.h"
#include "sql/query.h"

/* {0} may not look. */
typedef struct {
    /* The rows, borrowed until the rules are done. NULL when the query failed or there was no time.
     */
    const table *(*run)(void *context, const char *sql);
    void *context;
} sql_looker;

typedef enum { LOOK_UNKNOWN, LOOK_FOUND, LOOK_NOTHING } look_outcome;

/* NULL as above. */
__attribute__((format(printf, 2, 3))) const table *look_at(const sql_looker *self,
                                                           const char *format, ...);
/* Whether a row of `from` meets the condition, which may be NULL. */
look_outcome look_in_table(const sql_looker *self, const char *from, const char *condition);

/* What to seek among the rows that one SELECT of a query reads. Each part may be NULL. */
typedef struct {
    const char *where;    /* beside its own */
    const char *group_by; /* beside its own */
    const char *having;   /* with this, the rows are grouped */
} look_for;

look_outcome look_in_select(const sql_looker *self, const sql_query *query,
                            const sql_select *select, look_for sought);
/* Whether a row of one source meets the condition. It may be a subquery or a CTE. */
look_outcome look_in_source(const sql_looker *self, const sql_query *query,
                            const sql_source *source, const char *condition);

/* The expression as the query spells it; for an alias or `ORDER BY 2`, the output that it means. */
const sql_expr *sql_behind_alias(const sql_expr *expr);
/* The caller frees it. */
char *sql_span_text(const sql_query *query, sql_span span);
