/* One run, and what it needs next. Nothing here knows about workers, clients or storage.
 *
 * A run has candidates: the plans that are voted among, then any repairs. A candidate has a row of
 * work items. Everything else about a run follows from the states of those items. */
#pragma once
#include "broker/config.h"
#include "common/bytes.h"
#include "common/failure.h"

enum { RUN_ID_SIZE = 20, NAME_MAX_BYTES = 64 };

/* The numbers of these two enums are stored. */
typedef enum { WORK_IDLE, WORK_WANTED, WORK_SUCCESS, WORK_FAILED, WORK_SKIPPED } work_state;
/* A candidate's work items, by index. Block N of its plan is item WORK_STEPS + N. */
enum { WORK_PLAN, WORK_CHECK, WORK_COMPILE, WORK_CRITIQUE, WORK_CAPTION, WORK_STEPS };

typedef struct {
    work_state state;
    int losses;        /* attempts that were lost with their worker */
    bool running;      /* not stored */
    json_t *result;    /* what the worker replied, with `error` if it failed */
    struct task *task; /* for the queue's use */
} work;

typedef struct {
    json_t *plan;   /* NULL until there is one that passes plan_check */
    json_t *repair; /* what it repairs, as the planner is told */
    work *items;
    size_t item_count;
} candidate;

typedef struct {
    int64_t row_cap;
    int64_t timeout;
    int64_t candidates;
    int64_t repairs;
} run_limits;

typedef struct {
    char id[RUN_ID_SIZE + 1];
    char *tenant;
    char *user;
    char *source_id;
    json_t *request;
    json_t *history; /* of the runs that it follows, or NULL */
    json_t *cached;  /* keys of the model replies that it put in the cache, or NULL */
    run_limits limits;
    int64_t created;
    int64_t deadline;
    int64_t finished; /* 0 until it has its final state */
    int64_t tokens;   /* spent and reserved */
    bool started;
    json_t *stop; /* the error that cut it short, or NULL */
    candidate *candidates;
    size_t candidate_count;
} run;

/* Checks a client's request, and gives a new one with only known fields under their usual names. */
json_t *run_request_check(const json_t *request, const broker_config *config, failure *why);

/* Shares `request`, which run_request_check made. The caller fills in the identity. */
run *run_new(json_t *request, const broker_config *config, int64_t now);
void run_destroy(run **self);
/* Gives the run the time that its request allows, from now. */
void run_set_deadline(run *self, const broker_config *config, int64_t now);

/* Marks the work that can start as WORK_WANTED, and sets `finished` when none is left. */
void run_advance(run *self, const broker_config *config, int64_t now);
/* Records a worker's reply for a wanted item, sharing `result`. */
void run_record_result(run *self, size_t candidate_index, size_t item, json_t *result,
                       const broker_config *config);
/* Ends all unfinished work with `error`, which is handed over. Advance the run afterwards. */
void run_stop(run *self, json_t *error);
/* Reopens a finished run at the work that was lost with its workers. */
void run_reopen(run *self);
/* After a restart: has the steps run again whose results were too large to store and are needed. */
void run_forget_unstored(run *self);

/* For the files of this folder. */
candidate *run_add_candidate(run *self, json_t *repair);
/* Shares a plan that passes plan_check, and makes room for its steps. */
void candidate_set_plan(candidate *self, json_t *plan);
/* The plan that the request itself gives, new; NULL for a question. */
json_t *run_requested_plan(const run *self);
const char *run_question(const run *self);
