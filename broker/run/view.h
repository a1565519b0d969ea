/* A run as clients see it. Every result is new unless it is called borrowed. */
#pragma once
#include "broker/run/run.h"

/* Without its plan, steps and trace, for a list. */
json_t *run_summary(const run *self, const broker_config *config);
json_t *run_view(const run *self, const broker_config *config);

/* The borrowed header of the run's answer, or NULL when it has none. */
json_t *run_answer_header(const run *self);
/* Makes a step's result the `answer` of a view, and gives its borrowed header. */
json_t *run_show_step(const run *self, const char *step_id, json_t *view, failure *why);
/* Each artifact with its unique `name`, and the fields that locate its blob. */
json_t *run_artifacts(const run *self);
/* What a question that follows this run is told about it and its own forerunners. */
json_t *run_history_after(const run *self);

/* For view.c. */
json_t *run_trace(const run *self);
json_t *run_usage(const run *self);
json_t *run_warnings(const run *self, double confidence, const broker_config *config);
