/* The verified examples that are nearest to a question. */
#pragma once
#include "planner/context/vector_index.h"

/* Appends up to `most` of them, from the job's source and then from its siblings, and returns how
 * many. Examples quote values, so a source that lets out only its schema gives none. */
size_t examples_append(buffer *out, job *asker, const char *question, lazy_vector *meaning,
                       size_t most);
