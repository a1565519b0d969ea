/* Embeddings. A vector is kept as signed bytes, a quarter of the size at no real cost in rank. */
#pragma once
#include "planner/job.h"

/* Whether there is an embedding model, and it has not just failed. */
bool embeddings_available(void);

/* Fills each NULL in `vectors` with the embedding of the text at its index, which the caller
 * releases. What is filled stays so on a failure, which sets the job's `why`. With a `source`, the
 * vectors are looked for and kept in that source's cache. */
bool embed_texts(job *asker, const source_info *source, const json_t *texts, bytes **vectors);
/* One quick try, outside the cache and any budget. */
bool embed_probe(job *asker);

/* The cosine of the angle between two vectors; 0 when their sizes differ. */
float vector_similarity(const bytes *left, const bytes *right);
