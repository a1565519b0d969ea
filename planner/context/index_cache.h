/* The indexes of the sources that were used lately, each for one version of its documents. */
#pragma once
#include "planner/job.h"

typedef struct {
    bool reads_catalog;
    /* NULL sets the job's `why`. */
    void *(*build)(job *asker, const source_info *source);
    void (*destroy)(void *index);
} index_kind;

/* The source's index, built if need be, which the caller gives back. NULL sets the job's `why`. */
void *index_cache_borrow(job *asker, const source_info *source, const index_kind *kind);
/* Accepts NULL. */
void index_cache_give_back(const void *index);
void index_cache_clear(void);
