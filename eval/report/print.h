/* A report in a terminal. */
#pragma once
#include "eval/data/skipped.h"

/* Its figures, on standard output. */
void print_report(const json_t *report);
/* These two print to standard error: why questions were skipped, and what makes a report doubtful
 * or fails a gate. */
void print_skipped(const skip_list *skipped);
void print_report_problems(const json_t *report);
