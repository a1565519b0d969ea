/* Executing gold queries and recorded predictions, each as a run of its own. */
#pragma once
#include "eval/data/skipped.h"
#include "eval/engine/workspace.h"

/* Rows, by whether they can be scored. Start from {0}. */
typedef struct {
    row_list usable;
    skip_list skipped;
} scoring;

void scoring_release(scoring *self);
#define AUTO_SCORING __attribute__((cleanup(scoring_release)))

/* A new submission on a row's database, with the evaluation's limits, that waits for its run. It
 * takes `request`. */
json_t *submission_new(const workspace *place, const eval_row *row, json_t *request);

/* Looks at `candidates` in order until `limit` have a database, executes their gold, and adds each
 * that it looked at to *out. It fails when none is usable. */
bool execute_gold(workspace *place, const row_list *candidates, size_t limit, scoring *out,
                  failure *why);
/* Gives each row its verdict. */
void judge_rows(const workspace *place, const row_list *rows);

/* The same for both sides of every row, with no model, and judges them. */
bool execute_and_judge(const arguments *given, const eval_dataset *dataset, const row_list *rows,
                       scoring *out, failure *why);
