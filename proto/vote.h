/* The vote among several answers to one question, for the broker and the evaluator alike. */
#pragma once
#include <stddef.h>

typedef struct {
    int rank;           /* an answer of a higher rank beats any number of a lower one */
    const char *digest; /* of its rows; NULL for a failed or cut answer, which joins no group */
} ballot;

typedef struct {
    size_t winner;   /* an index into the ballots */
    size_t agreeing; /* how many have its digest, itself included; 0 when it has none */
} vote_result;

/* Of the highest rank, the earliest in the largest group. `count` is at least 1. */
vote_result vote_count(const ballot *ballots, size_t count);
