/* The verified examples that are nearest to a question. */
#pragma once
#include "planner/context/vector_index.h"

typedef struct {
    size_t own;
    size_t borrowed;
} example_count;

/* Appends up to `most` of them, from the job's source and then, if it `borrows`, its siblings.
 * Examples quote values, so a source that lets out only its schema gives none. `queries`
 * gets the code of those of its own that have something in common with the question. */
example_count examples_append(buffer *out, buffer *queries, job *asker, bool borrows,
                              lazy_vector *meaning, size_t most);
