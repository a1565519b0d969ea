/* What the planner may know beside the schema: column descriptions and examples. */
#pragma once
#include "eval/engine/workspace.h"

/* Gives each of a benchmark's prepared databases its column descriptions. */
bool knowledge_add_descriptions(workspace *place, failure *why);

/* For a benchmark, offers its training split as examples. For the user's own questions, fails if
 * any source has one of `questions` among its examples. `database` is any that is prepared. The
 * result is a new {"offered", "refused"}, or NULL on failure. */
json_t *knowledge_prepare_examples(workspace *place, const row_list *questions,
                                   const char *database, failure *why);
