/* A model's queries as they ran, once executors have mended them. The plan that a candidate holds
 * stays the model's own, and is the one that a model is shown again: a mend may spell out a stored
 * value, which the source's privacy may keep from it. */
#pragma once
#include "broker/runs/logic/run.h"

bool run_may_mend(const run *self, const step *doing);
/* The query that a step or a probe runs, or has run. Borrowed; NULL for Python. */
const char *run_sql_of(const run *self, const step *doing);
bool candidate_is_mended(const run *owner, const candidate *self);
/* A new reference to the plan with those queries, or NULL when there is no plan. */
json_t *candidate_plan_as_run(const run *owner, const candidate *self);
