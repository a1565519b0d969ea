/* Numbers filed under 32-bit hashes. Add them all, seal, and then look up. */
#pragma once
#include "common/buffer.h"
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t hash;
    uint32_t item;
} posting;

/* Start from {0}, and release with buffer_release. */
typedef struct {
    buffer all;
} postings;

/* In the order in which they were added. */
typedef struct {
    const posting *items;
    size_t count;
} posting_run;

/* Items must be added in rising order. */
void postings_add(postings *self, uint32_t hash, uint32_t item);
void postings_seal(postings *self);
posting_run postings_find(const postings *self, uint32_t hash);
bool posting_run_has(posting_run run, uint32_t item);
