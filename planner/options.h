/* How one plan is to be made: a request's `options`, and the candidate's place in a vote. */
#pragma once
#include "common/failure.h"
#include <stdint.h>

typedef enum { STYLE_CARDS, STYLE_MSCHEMA, STYLE_DIVIDE, STYLE_BARE, STYLE_COMPACT } prompt_style;
typedef enum { RETRIEVAL_AUTO, RETRIEVAL_ALWAYS, RETRIEVAL_NEVER } retrieval_policy;

enum { EXAMPLES_MAX = 20 };

typedef struct {
    prompt_style style;
    retrieval_policy retrieval;
    bool bm25;
    bool embeddings;
    bool key_hop;
    bool values;
    bool samples;
    bool hints;
    bool python;
    bool structured;
    bool skeleton;
    size_t examples;
    double temperature;
    int64_t seed; /* tells the candidates of a vote apart; 0 for a lone plan */
    size_t model; /* for model_for_candidate */
} plan_options;

/* Reads a task's fields. A wrong option is an invalid_request. */
bool plan_options_read(plan_options *self, const json_t *fields, failure *why);
/* Also the name of its prompt file. */
const char *style_name(prompt_style style);
