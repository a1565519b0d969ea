/* The runs that a question follows, as a model is told of them. */
#pragma once
#include "planner/job.h"

/* Appends each earlier question, its plan and how it ended. `cards` is the schema as it is shown.
 */
void history_append(buffer *out, const job *asker, const char *cards, python_form form);
/* Appends each earlier question, on a line of its own. */
void history_append_questions(buffer *out, const task_input *input);
/* Appends the questions and their code to search by, the latest first. */
void history_append_clues(buffer *out, const task_input *input);
