/* A report: the figures of an evaluation, and every row behind them. docs/evaluation.md lists its
 * fields. */
#pragma once
#include "eval/arguments.h"
#include "eval/data/skipped.h"

enum { REPORT_VERSION = 1 };

typedef struct {
    json_t *document; /* as it is written */
    const row_list *rows;
    const skip_list *skipped;
} eval_report;

/* Of judged `rows`, of which there is at least one. `kind` is the subcommand. It borrows both
 * lists. */
eval_report report_new(const char *kind, const eval_dataset *dataset, const row_list *rows,
                       const skip_list *skipped);
void report_release(eval_report *self);
#define AUTO_REPORT __attribute__((cleanup(report_release)))

/* Applies the gates, writes the files unless `path` is NULL, and prints the report. */
bool report_deliver(eval_report *self, const char *path, const arguments *given, int *exit_status,
                    failure *why);
