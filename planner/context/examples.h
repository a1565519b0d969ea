/* The verified examples that are nearest to a question. */
#pragma once
#include "planner/context/vector_index.h"

typedef struct {
    size_t own;
    size_t borrowed;
} example_count;

/* Appends up to `most` of them, from the job's source and then from `siblings`, which may be NULL.
 * Examples quote values, so a source that lets out only its schema gives none. */
example_count examples_append(buffer *out, job *asker, const json_t *siblings, const char *question,
                              lazy_vector *meaning, size_t most);
