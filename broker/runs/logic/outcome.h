/* Which candidate answers a run, and how the run has ended. Results are borrowed. */
#pragma once
#include "broker/runs/logic/run.h"

/* From worst to best. A repair replaces a result only if it ranks higher. */
typedef enum {
    RANK_FAILED,
    RANK_PARTIAL,
    RANK_EMPTY,
    RANK_DOUBTED,
    RANK_CRITICISED,
    RANK_GOOD
} rank;

rank candidate_rank(const run *owner, const candidate *self);
/* The first failed step that the answer depends on, or NULL. */
const step *candidate_failure(const run *owner, const candidate *self);
const failure *candidate_error(const run *owner, const candidate *self);
/* NULL unless the last block has succeeded. */
const step_output *candidate_answer(const run *owner, const candidate *self);
/* NULL for a voter. */
const repair_brief *candidate_repair(const run *owner, const candidate *self);
/* The result of the step with this number, which may be NO_STEP. Where there is none, one that
 * holds nothing. */
const step_result *run_result_at(const run *self, int64_t number);

typedef struct {
    const candidate *chosen;
    size_t agreeing; /* the size of its group, or 0 when no vote chose it */
} choice;

choice run_choose(const run *self);
/* The first of the candidates that found the question unanswerable or unclear, if most of those
 * that are voted among did; else NULL. */
const candidate *run_declining_majority(const run *self);
const candidate *run_last_candidate(const run *self);

/* The caption, if it is all that remains; else NULL. */
step *run_open_caption(const run *self);
/* Whether the answer is decided: the run has finished, or only its caption remains. */
bool run_is_decided(const run *self);
/* The first step that is ready or running, or NULL. */
const step *run_first_open_step(const run *self);

typedef enum {
    RUN_PENDING,
    RUN_PLANNING,
    RUN_EXECUTING,
    RUN_SUCCESS,
    RUN_PARTIAL,
    RUN_FAILED
} run_state;
extern const char *const run_state_names[];

run_state run_state_of(const run *self);
/* A new error for a view, or NULL for a run that is unfinished or has succeeded. */
json_t *run_error(const run *self);
/* That error's kind, or "". */
const char *run_error_kind(const run *self);
/* Whether a planner could do better, given this error. */
bool error_is_repairable(const failure *error);
