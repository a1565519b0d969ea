/* Examples for the model, and the guard that keeps the evaluation's questions out of them. */
#pragma once
#include "eval/data/dataset.h"

/* A new index of every question in a dataset, for examples_leak. */
json_t *examples_guard_new(const row_list *questions);
/* Whether an example's question, which may be NULL, is one of those, whatever its case, spacing and
 * punctuation. */
bool examples_leak(const json_t *guard, const char *question);

/* A new array of the benchmark's training pairs, in the form of a source's notes. Those that leak,
 * or are about a database under evaluation, are left out and counted in *refused. */
json_t *examples_from_training(const eval_dataset *dataset, const row_list *questions,
                               size_t *refused, failure *why);
