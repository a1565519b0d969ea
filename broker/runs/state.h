/* Shared by the files of this folder. Each section's file uses only those above it. */
#pragma once
#include "broker/runs/runs.h"
#include "common/text.h"
#include <czmq.h>

/* What one tenant has in memory. */
typedef struct {
    int64_t runs;
    int64_t held_bytes;
} tenant_load;

typedef struct {
    char name[sizeof MEMBER_OF(kept_part, name)];
    bytes *content;
} held_output;

typedef TAILQ_HEAD(run_list, active_run) run_list;

/* A run in memory: one that is unfinished, or whose end is not stored yet. */
typedef struct active_run {
    runs *owner;
    run *run;
    tenant_load *load;
    run_list *list; /* changed, storing or NULL */
    TAILQ_ENTRY(active_run) entry;
    bool indexed;
    int outputs_loading;
    call_list waiters;
    size_t waiter_count;
    LIST_OF(held_output) held;
} active_run;

/* The task of an open step. */
typedef struct {
    task task; /* first, so that the queue's tasks can be cast back */
    active_run *active;
    int64_t step;
    const step_result *storing; /* that waits for its large parts to be stored */
} step_task;

struct runs {
    runs_ground on;
    zhashx_t *active; /* by id */
    zhashx_t *loads;  /* by tenant */
    run_list changed;
    run_list storing;
    int64_t earliest_deadline;
    int64_t held_bytes;

    TAILQ_HEAD(, admission) admissions; /* that wait for the store */
    int64_t admission_count;
    int64_t last_admitted;

    int loads_pending;
    void (*loaded)(void *context); /* NULL once it is due */
    void *loaded_context;

    record_set *signing;
    record_set *sweeps;
    json_t *sweeping; /* the tenants whose sweep is under way */
    int64_t last_sweep;
    int64_t last_expiry;
};

/* active.c */

active_run *active_find(const runs *self, const char *id);
tenant_load *load_of_tenant(runs *self, const char *name);
/* Takes the run. */
active_run *active_new(runs *self, run *added);
/* With its tasks. Its waiters must have been answered, unless the broker is ending. */
void active_free(active_run *active);
/* Advances the run. Its new steps start once the change is stored. */
void active_changed(active_run *active);
void active_stop(active_run *active, const failure *why);
void active_move_to(active_run *active, run_list *list);
void active_hold(active_run *active, const char *name, bytes *content);
/* Borrowed, or NULL. */
bytes *active_held(const active_run *active, const char *name);
/* The role that one of its tasks waits for in vain, or NULL. */
const char *active_missing_role(const active_run *active);
bool active_waits_for_provider(const active_run *active);

step *step_of(const step_task *doing);
/* A name that means the same step to a later broker. */
short_text step_task_name(const step_task *named);
step_task *step_task_named(const runs *self, const char *name);

/* index.c: where runs are stored and listed. */

typedef struct {
    int64_t created;
    char id[RUN_ID_SIZE + 1];
    char source_id[SOURCE_ID_SIZE + 1];
    char user[NAME_MAX_BYTES + 1];
} run_entry;

short_text run_key(const char *id);
/* `user` is NULL for the whole tenant's. */
short_text run_index_key(const char *tenant_name, const char *user);
run_entry run_entry_of(const run *stored);
/* Members sort by age. */
short_text run_entry_member(const run_entry *entry);
bool run_entry_parse(const char *member, size_t size, run_entry *entry);
void run_index_add(runs *self, const run *stored);
/* Queues a read of the record, for a continuation that follows. */
void run_fetch(runs *self, const char *id);
/* Removes the run's record, results and artifacts, and its place in every index. */
void run_erase(runs *self, const char *tenant_name, const run_entry *entry);
/* False when a source of it is gone or its time is up, even before a sweep has erased it. */
bool run_is_kept(const runs *self, const run *stored);

/* find.c */

bool may_see(const identity *who, const run *shown);
/* By id, or "last". `who` is NULL for the holder of a signed link, and else outlives the search. */
void run_find(runs *self, const identity *who, const char *id, run_receiver receiver);
/* Delivers to `found` with the call as its context, or refuses the call. */
run_receiver receiver_for_call(call *asked, void (*found)(runs *, const run *, void *));

/* links.c: signed tokens for artifacts and answers. */

enum { LINK_TO_ANSWER = -1 };
extern const shape signing_shape;
void links_open(runs *self);
/* Adds tokens to the artifacts and the answer of a view or a summary. */
void links_sign(const runs *self, json_t *view);
bool link_check(const runs *self, const char *token, failure *why);
/* Of a token that has passed: its run, and its artifact's number or LINK_TO_ANSWER. */
short_text link_run(const char *token);
long link_number(const char *token);

/* replies.c */

/* A new reply or progress message with the run's view, and no part. */
message *run_message(const runs *self, const char *type, const call *asked, const run *shown);
/* Replies with the run, and its answer's table if it has one. */
void reply_with_run(runs *self, call *asked, const run *shown);
/* Replies with *answer and, as its part, one that the run keeps. */
void reply_with_part(runs *self, call *asked, message **answer, const run *shown,
                     const kept_part *part);

/* waiters.c */

/* Replies when the run has finished. */
void reply_when_finished(runs *self, call *asked, const run *awaited);
/* Unless it has changes that are not stored yet, after which it reports anyway. */
void waiters_report_progress(const active_run *active);
void waiters_answer(active_run *active);
/* Drops the run from memory and from the store, and refuses its waiters. */
void active_discard(active_run *active, const char *reason);

/* task_messages.c */

message *step_task_describe(const task *described);

/* results.c */

void step_task_finished(task *finished, const message *result);

/* step_tasks.c */

void step_tasks_start_ready(active_run *active);

/* audited.c */

void step_task_audit_start(const step_task *started);
/* Audits what an executor ran beside the query that it was sent. */
void step_task_audit_result(const step_task *finished, const step_result *result);

/* resume.c */

/* Takes a stored run, and carries on from the results that were stored. */
active_run *active_resume(runs *self, run *stored);

/* sweep.c */

extern const shape sweep_shape;

/* admit.c */

void admissions_abandon(runs *self);

/* lists.c */

runs_handler on_cancel_matching;
void cancel_for(active_run *active, const identity *who);
