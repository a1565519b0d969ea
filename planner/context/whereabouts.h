/* Says where a name is to be found, for a model that looked for it in the wrong place. */
#pragma once
#include "planner/context/schema.h"

/* Appends a sentence if the error is about an unknown or ambiguous name, and otherwise nothing. */
void whereabouts_append(buffer *out, const schema *database, const failure *error);
