/* The parts of a run's view that sum up its steps. Every result is new. */
#pragma once
#include "broker/runs/logic/run.h"

json_t *run_trace(const run *self);
json_t *run_usage(const run *self);
/* `answer` may be NULL, and `confidence` NaN. */
json_t *run_warnings(const run *self, const step_output *answer, double confidence,
                     const broker_config *config);
/* A new array of the glossary terms and default filters that the candidate's answer used. */
json_t *run_definitions(const run *self, const candidate *shown);
