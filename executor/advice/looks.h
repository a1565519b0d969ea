/* Runs the small queries by which a mend or a doubt is confirmed. Each passes the guard like any
 * other, and together they have a short time, which comes out of the query's own. */
#pragma once
#include "executor/source/driver.h"

enum { LOOKS_MAX = 12 };

/* Start from the first three members. */
typedef struct {
    const driver *engine;
    void *session;
    const source_call *call;
    text_list asked;
    table *answers[LOOKS_MAX]; /* NULL for one that failed */
    int64_t spent_ms;
} data_looks;

/* For a sql_looker. The same query is run only once. */
const table *looks_run(void *context, const char *sql);
void looks_release(data_looks *self);
