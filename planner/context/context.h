/* Everything that the model is told about the database for one question. */
#pragma once
#include "planner/context/schema.h"
#include "planner/options.h"

typedef enum {
    BREADTH_USUAL,
    BREADTH_WIDE,   /* after the model named something that does not exist */
    BREADTH_NARROW, /* after the prompt overflowed the model's context */
} context_breadth;

typedef struct {
    const char *question;
    const char *earlier_questions; /* their hints and terms still apply to a follow-up */
    const char *clues; /* more text to search by: evidence, earlier turns, a failed query */
    context_breadth breadth;
    const plan_options *options;
} context_request;

/* A new object of values for a prompt: `schema`, `hints`, `values`, `more_values`, `examples`,
 * `outline` and `today`, and `tables`, the names of those shown. It adds a stage to the trace. */
json_t *context_build(job *asker, schema *database, const context_request *request);
