/* Executing gold queries and recorded predictions, each as a run of its own. */
#pragma once
#include "eval/engine/workspace.h"

/* A new submission on a row's database, with the evaluation's limits, that waits for its run. It
 * takes `request`. */
json_t *submission_new(const workspace *place, const json_t *row, json_t *request);

/* Executes the `side` ("gold" or "prediction") of each row, and replaces it with the outcome. */
bool execute_side(workspace *place, const json_t *rows, const char *side, failure *why);

/* A new array of the rows that can be scored, with their gold executed. It looks at `candidates` in
 * order until `limit` have a database. The others that it looks at go to `skipped`, with why. */
json_t *execute_gold(workspace *place, const json_t *candidates, size_t limit, json_t *skipped,
                     failure *why);
/* Gives each row its verdict. */
void judge_rows(const workspace *place, const json_t *rows);

/* Executes both sides of every row, with no model, and judges them. The result is as for
 * execute_gold. */
json_t *execute_and_judge(const arguments *given, const json_t *dataset, const json_t *rows,
                          json_t *skipped, failure *why);
