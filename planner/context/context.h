/* Everything that the model is told about the database for one question. */
#pragma once
#include "planner/context/schema.h"
#include "proto/request.h"

typedef enum {
    BREADTH_USUAL,
    BREADTH_WIDE,   /* after the model named something that does not exist */
    BREADTH_NARROW, /* after the prompt overflowed the model's context */
} context_breadth;

typedef struct {
    const char *earlier_questions; /* their hints and terms still apply to a follow-up */
    const char *clues; /* more text to search by: evidence, earlier turns, a failed query */
    context_breadth breadth;
    const request_options *options;
} context_request;

typedef struct {
    /* For a prompt: `schema`, `hints`, `values`, `more_values`, `examples`, `borrowed`, `outline`
     * and `today`. The caller may add others. */
    json_t *values;
    const char *cards;      /* the text of `schema` */
    LIST_OF(size_t) tables; /* those that it shows, by their places in the schema */
} prompt_context;

/* For the job's question. It adds a stage to the trace. The caller releases the result. */
prompt_context context_build(job *asker, schema *database, const context_request *request);
void context_release(prompt_context *self);
