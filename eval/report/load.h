/* Reports that were written earlier. */
#pragma once
#include "eval/arguments.h"
#include "eval/data/skipped.h"

typedef struct {
    const char *path;
    json_t *document;
    eval_dataset dataset;
    row_store rows; /* at least one */
    skip_list skipped;
} loaded_report;

typedef LIST_OF(loaded_report) report_list;

/* The report in each of the command's files. They must be about the same dataset. Release *out,
 * after a failure too. */
bool reports_load(const arguments *given, report_list *out, failure *why);
void reports_release(report_list *self);
#define AUTO_REPORTS __attribute__((cleanup(reports_release)))

/* Moves its dataset to the place that --data gives, if it is given. */
void report_relocate(loaded_report *self, const arguments *given);
