/* A plan, written as a model would write it. */
#pragma once
#include "common/buffer.h"
#include "planner/dialect.h"

typedef enum { PYTHON_IN_JSON, PYTHON_IN_FENCE } python_form;

/* The plan's query if that is all that it has, or else NULL. Borrowed. */
const char *plan_lone_query(const json_t *plan);
/* Appends a lone query in a fence. So goes a query with Python that reads it as `df`, if that is
 * the form. Any other plan is JSON. */
void plan_append_for_model(buffer *out, const json_t *plan, const dialect *language,
                           python_form form);
