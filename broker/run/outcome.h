/* Which candidate answers a run, and how the run has ended. */
#pragma once
#include "broker/run/run.h"

/* From worst to best. A repair replaces a result only if it ranks higher. */
typedef enum { RANK_FAILED, RANK_PARTIAL, RANK_EMPTY, RANK_CRITICISED, RANK_GOOD } rank;

rank candidate_rank(const candidate *self);
/* The first failed item that the answer depends on, or NULL. */
const work *candidate_failure(const candidate *self);
/* Borrowed; NULL unless the last block has succeeded. */
json_t *candidate_answer(const candidate *self);

/* The borrowed header of an input of the block numbered `reader`. */
json_t *candidate_input(const candidate *self, size_t reader, const char *name);

typedef struct {
    size_t chosen;
    size_t agreeing; /* the size of its group, or 0 when no vote chose it */
} choice;

choice run_choose(const run *self);
/* The first of the candidates that found the question unanswerable or unclear, if most of those
 * that are voted among did; else NULL. */
const candidate *run_declining_majority(const run *self);

/* The candidate whose answer stands and only lacks its caption, or NULL. */
candidate *run_captioning(const run *self);
/* Whether the answer is decided: the run has finished, or only its caption remains. */
bool run_is_decided(const run *self);

/* pending, planning, executing, success, partial or failed. */
const char *run_state_name(const run *self);
/* A new error, or NULL for a run that is unfinished or has succeeded. */
json_t *run_error(const run *self);
/* Whether a planner could do better, given this error. */
bool error_is_repairable(const json_t *error);
