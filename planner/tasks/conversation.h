/* The messages that ask a model for a plan. What changes least comes first, for the sake of a
 * server's prefix cache: instructions, schema, examples, and only then the question. */
#pragma once
#include "planner/context/context.h"
#include "planner/plan_text.h"

/* A new object of all the values that the prompts take, for the job's question. */
json_t *conversation_values(job *asker, schema *database, const plan_options *options,
                            context_breadth breadth);
/* New messages that ask the question, and for a repair go on to say what went wrong. */
json_t *conversation_messages(const job *asker, const plan_options *options, json_t *values);

/* Whether this is a repair after the model named a table or column that does not exist. */
bool conversation_needs_wider_schema(const job *asker);
