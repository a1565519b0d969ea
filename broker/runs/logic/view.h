/* A run as clients see it. Every JSON value is new, and everything else is borrowed. */
#pragma once
#include "broker/runs/logic/run.h"

/* Without its plan, steps and trace, for a list. */
json_t *run_summary(const run *self, const broker_config *config);
json_t *run_view(const run *self, const broker_config *config);

/* NULL when it has none, or none yet. */
const step_output *run_answer(const run *self);
/* Makes a block's result the `answer` of a view. */
const step_output *run_show_block(const run *self, const char *block_id, json_t *view,
                                  failure *why);
/* Each artifact as a view lists it, under a name that is unique in the run. */
json_t *run_artifacts(const run *self);
/* The one at this place in that list, or NULL. */
const step_artifact *run_artifact_at(const run *self, size_t index);
/* What a question that follows this run is told about it and its own forerunners. */
json_t *run_history_after(const run *self);
