/* Putting the questions to the model. */
#pragma once
#include "eval/engine/workspace.h"

/* Submits each row's question and evidence, and nothing else of it, with the fields of `request`.
 * Gives the row its prediction and its work. Asking again under the same `evaluation` id finds the
 * runs that were made. */
bool ask_questions(workspace *place, const row_list *rows, const json_t *request,
                   const char *evaluation, failure *why);
