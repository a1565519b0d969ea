/* Runs as version 0.1.0 stored them. Each candidate had a row of items, known by position: plan,
 * check, compile, critique, caption, and then its blocks. */
#pragma once
#include "broker/runs/logic/run.h"

/* Completes a run whose other fields run_shape has read from the same record. */
bool format_1_migrate(run *self, const json_t *stored, const broker_config *config);
/* The step that such an item became, or NO_STEP. Workers go on naming their tasks in this way. */
int64_t format_1_step(const run *self, size_t candidate_number, size_t item);
