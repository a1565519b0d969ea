/* The small queries that a model asked to see before it planned. */
#pragma once
#include "broker/runs/logic/run.h"

/* How many more rounds the candidate may ask for. A repair has none. */
int64_t candidate_probe_rounds_left(const run *owner, int64_t candidate_number);
/* The number of the first probe that its planning step waits for, which the others follow. With
 * none, that step's own. */
int64_t candidate_first_probe(const run *owner, const candidate *self);
/* A new array of probe_findings for a planner: the candidate's own, or for a repair the first
 * voter's. */
json_t *candidate_findings(const run *owner, int64_t candidate_number);
/* A new array of every probe, as clients see them. */
json_t *run_probes_view(const run *self);
