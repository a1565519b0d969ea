/* How one plan is to be made: a request's `options`, and the candidate's place in a vote. */
#pragma once
#include "planner/input.h"

typedef struct {
    request_options chosen; /* by the request, or else by default */
    int64_t seed;           /* tells the candidates of a vote apart; 0 for a lone plan */
    size_t model;           /* for model_for_candidate */
} plan_options;

/* A wrong option is an invalid_request. */
bool plan_options_read(plan_options *self, const task_input *input, failure *why);
