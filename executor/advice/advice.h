/* The stage round a query that understands it: mends before, and doubts after. It only advises:
 * whatever text it arrives at goes to the driver, and so to the guard, as any other does. */
#pragma once
#include "executor/advice/knowledge.h"
#include "executor/advice/looks.h"
#include "executor/reader/order.h"
#include "sql/doubt/look.h"

/* For one query. Start from the first five members. */
typedef struct {
    const order *given;
    const source_options *options;
    knowledge *known;
    data_looks looks;
    order_report *report; /* gets the mends, doubts and looks */

    const char *written;
    char *mended; /* NULL while the text is as written */
    text_list changes;
    sql_query *query;
    bool is_resolved; /* `query` is of the present text, even if NULL */
} advice;

/* Checks or runs a query. It gives no rows away before it has compiled. */
typedef bool query_attempt(void *context, const char *sql, failure *why);

/* Attempts `sql`, which must outlive this, and mends it if the order says so. `block` is its id in
 * a check, and otherwise NULL. A query that cannot be mended fails as it was written. */
bool advice_attempt(advice *self, const char *block, const char *sql, query_attempt *attempt,
                    void *context, failure *why);
/* The text that was last attempted, resolved. Borrowed; NULL when it cannot be read, and for a
 * person's query that names no table, which is not worth the time. */
const sql_query *advice_query(advice *self);
/* Reports the basis of a query that has run, and the doubts about it. */
void advice_judge(advice *self, const table *first_rows);

void advice_release(advice *self);
#define AUTO_ADVICE __attribute__((cleanup(advice_release)))
