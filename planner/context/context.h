/* Everything that the model is told about the database for one question. */
#pragma once
#include "planner/context/schema.h"
#include "proto/request.h"

typedef enum {
    BREADTH_USUAL,
    BREADTH_WIDE,   /* after the model named something that does not exist */
    BREADTH_NARROW, /* after the prompt overflowed the model's context */
    BREADTH_SURVEY, /* after the model declined: a few cards, and the names of all other tables */
} context_breadth;

typedef struct {
    const char *earlier_questions; /* their hints and terms still apply to a follow-up */
    const char *clues; /* more text to search by: evidence, earlier turns, a failed query */
    const text_list *wanted_tables; /* to be shown whatever the question; may be NULL */
    context_breadth breadth;
    const request_options *options;
    size_t shares; /* of the budget, when this source gets only one of several */
} context_request;

typedef struct {
    /* For a prompt: `schema`, `other_tables`, `second_look`, `glossary`, `hints`, `facts`,
     * `values`, `more_values`, `examples`, `borrowed`, `outline` and `today`. The caller may add
     * others. */
    json_t *values;
    const char *cards;     /* the text of `schema` */
    table_list tables;     /* those that it shows */
    table_list outlined;   /* those of `other_tables` that have their columns there */
    text_list definitions; /* the terms that the question uses, and those that define them */
    bool is_guess;         /* nothing matched, so the tables shown were not chosen for it */
    bool omits_others;     /* some tables of the other sources are not shown */
} prompt_context;

/* For the job's question. It adds a stage to the trace. The caller releases the result. */
prompt_context context_build(job *asker, schema *database, const context_request *request);
void context_release(prompt_context *self);
