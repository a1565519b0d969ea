/* Examples for the model, and the guard that keeps the evaluation's questions out of them. */
#pragma once
#include "common/failure.h"

/* A new index of every question in a dataset, for examples_leak. */
json_t *examples_guard_new(const json_t *questions);
/* Whether an example asks one of those questions, whatever its case, spacing and punctuation. */
bool examples_leak(const json_t *guard, const json_t *example);

/* A new array of the benchmark's training pairs, in the form of a source's notes. Those that leak,
 * or are about a database under evaluation, are left out and counted in *refused. */
json_t *examples_from_training(const json_t *dataset, const json_t *questions, size_t *refused,
                               failure *why);
