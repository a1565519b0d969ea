/* One run: a growing list of steps. Nothing in this folder knows about workers, clients or storage.
 *
 * Each plan or repair step begins a candidate. Once that step has given a plan, the plan's checks
 * and blocks join the list, and later perhaps a critique and a caption. Everything else about a run
 * follows from its steps. Steps are known by their numbers, since the list moves as it grows. */
#pragma once
#include "broker/base/access.h"
#include "broker/base/config.h"
#include "broker/base/identity.h"
#include "broker/runs/logic/others.h"
#include "proto/plan.h"
#include "proto/request.h"
#include "proto/step.h"

typedef enum {
    STEP_BLOCKED, /* something else must come first */
    STEP_READY,
    STEP_RUNNING,
    STEP_SUCCESS,
    STEP_FAILED,
    STEP_SKIPPED,
} step_state;

/* An output of an earlier step. */
typedef struct {
    int64_t step;
    int64_t output;
} step_input;

typedef struct {
    step_kind kind;
    int64_t candidate;
    int64_t block;                      /* of the candidate's plan, for a query or Python */
    char source_id[SOURCE_ID_SIZE + 1]; /* "" for the run's own */
    LIST_OF(step_input) inputs;
    repair_brief *repair; /* for a repair */
    char *sql;            /* of a probe */

    step_state state;    /* only step_move changes these two */
    step_result *result; /* NULL until it has ended, and when no worker was needed */
    int64_t losses;      /* attempts that were lost with their worker */
    bool reused;         /* its result is an earlier candidate's */
    bool forgotten;      /* its unstored outputs were lost in a restart */
    struct task *task;   /* for the queue's use; not stored */
} step;

enum { NO_STEP = -1 };

/* The numbers of a candidate's steps. It is rebuilt from the list, and not stored. */
typedef struct {
    run_plan *plan;      /* NULL until there is a valid one */
    int64_t planning;    /* the latest: each round of probes is followed by another */
    int64_t first_check; /* the checks, if any, come right before the blocks */
    int64_t first_block;
    int64_t critique;
    int64_t caption;
} candidate;

typedef struct {
    int64_t row_cap;
    int64_t timeout;
    int64_t voters; /* the candidates that are no repairs */
    int64_t repairs;
    bool repair_empty;
    bool critique;
    bool mend;
    bool doubts;
    int64_t probes; /* rounds, for each voter */
} run_limits;

typedef struct {
    char id[RUN_ID_SIZE + 1];
    char tenant[NAME_MAX_BYTES + 1];
    char user[NAME_MAX_BYTES + 1];
    char source_id[SOURCE_ID_SIZE + 1];
    other_sources others;
    identity asker;                  /* as when it was admitted */
    LIST_OF(source_access) accesses; /* none for its own source when it reads that whole */
    int64_t format;                  /* of its record */
    run_request request;
    json_t *warnings; /* about the request, or NULL */
    json_t *history;  /* of the runs that it follows, as planners are told it, or NULL */
    text_list cached; /* keys of the model replies that it put in the cache */
    char *timezone;   /* that the owner had set for its source, or NULL */
    run_limits limits;
    int64_t created;
    int64_t deadline;
    int64_t finished;   /* 0 until it has its final state */
    int64_t tokens;     /* spent and reserved */
    int64_t kept_bytes; /* of its results, as counted against its tenant's quota */
    bool started;
    failure *stop; /* what cut it short, or NULL */
    LIST_OF(step) steps;
    LIST_OF(candidate) candidates;
} run;

/* A planner gets an answer whole, so a larger one has no critique and no caption. */
enum { REVIEWED_MAX_BYTES = 16 << 20 };

enum { RUN_FORMAT = 2 };
/* What is stored of a run. */
extern const shape run_shape;

/* Whether the request keeps to the budgets that no run may pass. */
bool run_fits_budget(const run_request *request, const broker_config *config, failure *why);
/* Takes what *request owns, and shares the array `warnings`. The caller fills in the names. */
run *run_new(run_request *request, json_t *warnings, const broker_config *config, int64_t now);
/* The same for a run that may read other sources too. It takes what *others owns. */
run *run_new_across(run_request *request, other_sources *others, json_t *warnings,
                    const broker_config *config, int64_t now);
void run_destroy(run **self);
/* Gives the run the time that its request allows, from now. */
void run_set_deadline(run *self, const broker_config *config, int64_t now);

/* The one place where a step's state changes. Takes `result`, which replaces the step's own. */
void step_move(run *self, step *moved, step_state state, step_result *result);
bool step_is_open(const step *self); /* ready or running */
bool step_is_settled(const step *self);
/* What clients call it. */
const char *step_state_shown(step_state state);
/* Its first output, or NULL. */
const step_output *step_first_output(const step *self);
const step_output *run_input(const run *self, step_input input);
const planned_block *run_block_of(const run *self, const step *doing);
bool run_is_last_block(const run *self, const step *doing);
const char *run_source_of(const run *self, const step *doing);
/* Its name, as when the run was admitted. */
const char *run_db_of(const run *self, const step *doing);
/* Whether its task needs the schemas of the run's other sources. */
bool step_plans_across(const run *self, const step *doing);
bool run_uses_source(const run *self, const char *source_id);
/* NULL for NO_STEP. */
step *run_step(const run *self, int64_t number);
/* One past the number of its last block, which is first_check while it has no plan. */
int64_t candidate_end(const candidate *self);

/* Ends an open step with a worker's result, which is handed over. */
void run_take_result(run *self, int64_t number, step_result *result, const broker_config *config);

/* For the files of this folder. */

/* Takes `repair`, which is NULL for a voter. Gives the number of the step that will plan it. */
int64_t run_add_candidate(run *self, repair_brief *repair);
/* Adds the probes, and after them the step that will plan with what they find. */
void run_add_probes(run *self, int64_t candidate_number, const text_list *queries);
/* Takes the plan, and adds its checks and blocks. */
void run_adopt_plan(run *self, int64_t candidate_number, run_plan *plan);
/* Adds a critique or a caption of the candidate's answer, unless there is one. */
step *run_review(run *self, int64_t candidate_number, step_kind kind);
/* The plan that the request or the planning step gave, new; NULL if it is invalid. */
run_plan *run_read_plan(const run *self, const step_result *planned, json_t *warnings,
                        failure *why);
/* The options' values where the request has them, and else the settings'. */
request_options run_options(const run_request *request, const broker_config *config);
