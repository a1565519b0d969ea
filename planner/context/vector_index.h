/* Nearness by meaning over a fixed set of texts. */
#pragma once
#include "planner/job.h"

typedef struct vector_index vector_index;

/* Takes the list of texts. Nothing is embedded until it is needed. */
vector_index *vector_index_new(json_t *texts);
void vector_index_destroy(vector_index **self);

/* A question that is embedded at most once, and only if some index needs it. */
typedef struct {
    const char *text; /* NULL when embeddings are not to be used */
    bytes *vector;
} lazy_vector;

/* Sets each text's similarity to the question. False when embeddings cannot be had.
 *
 * The texts' vectors are stored in the source's cache under a digest of each text, so a new index
 * of the same texts costs no call. After a failure, the next search goes on from there. */
bool vector_index_search(vector_index *self, job *asker, const source_info *source,
                         lazy_vector *question, float *scores);
