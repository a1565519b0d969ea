/* What a model is told of the attempt that it is to repair. */
#pragma once
#include "planner/job.h"

/* Whether the model may have named something that does not exist. `repair` may be NULL. */
bool repair_needs_wider_schema(const repair_brief *repair);

/* Adds a doubt to a repair's plan that has no Python, where the reply that it repairs had some and
 * was refused. The broker sees to Python that became a plan. */
void repair_doubt_dropped_python(const job *asker, step_result *planned);

/* These two take a job that is a repair. */

/* Appends the attempt as the model's own message. */
void repair_append_attempt(buffer *out, const job *asker, python_form form);
/* Sets the values of the prompt "repair". `cards` is the schema as it is shown. */
void repair_add_problem(json_t *values, const job *asker, const char *cards);
