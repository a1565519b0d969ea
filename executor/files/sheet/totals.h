/* Finds the rows that only add up those above them, which would count every amount twice. */
#pragma once
#include "executor/files/sheet/column.h"

typedef struct totals totals;

totals *totals_new(size_t width);
void totals_destroy(totals **self);

typedef enum {
    ROW_IS_DATA,
    ROW_IS_TOTAL,   /* its numbers are the sums, and its label says so or it has none */
    ROW_SAYS_TOTAL, /* by a label alone, so it is counted as data */
    ROW_MAY_SUM_UP, /* as "Total sales" or "Average" does, if no other data follows it */
} total_verdict;

/* Takes each row in turn, of `width` cells. */
total_verdict totals_judge(totals *self, const span *cells, const cell_readings *readings);
