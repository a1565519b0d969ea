/* A report: the figures of an evaluation, and every row behind them. docs/evaluation.md lists its
 * fields. */
#pragma once
#include "eval/arguments.h"

enum { REPORT_VERSION = 1 };

/* A new report of judged `rows`, of which there is at least one. `kind` is the subcommand. */
json_t *report_new(const char *kind, const json_t *dataset, json_t *rows, json_t *skipped);

/* A new array with the report in each of the command's files, each with its "path". They must be
 * about the same dataset. */
json_t *reports_load(const arguments *given, failure *why);
/* A new copy of a loaded report's dataset, at the place that --data gives. */
json_t *report_dataset(const json_t *report, const arguments *given);

/* Applies the gates, writes the files unless `path` is NULL, and prints the report. */
bool report_deliver(json_t *report, const char *path, const arguments *given, int *exit_status,
                    failure *why);
