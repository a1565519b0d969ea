/* The figures of a report. */
#pragma once
#include "eval/data/row.h"

/* Adds to `report` every figure that comes from judged `rows`, of which there is at least one. */
void summary_add(json_t *report, const row_list *rows);
