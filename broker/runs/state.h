/* Shared by the files of this folder. Each section's file uses only those above it. */
#pragma once
#include "broker/accounts/standing.h"
#include "broker/runs/runs.h"
#include "broker/store/objects.h"
#include "common/text.h"
#include "proto/table_groups.h"
#include <czmq.h>

/* What one tenant has in memory. */
typedef struct {
    int64_t runs;
    int64_t held_bytes;
    int64_t arriving_bytes; /* of results on their way to the store */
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
    int64_t troubled_since; /* that its narrowed source cannot be read; 0 otherwise */
    call_list waiters;
    size_t waiter_count;
    LIST_OF(held_output) held;
    char audited_as[sizeof MEMBER_OF(failure, kind)]; /* how its latest query ended */
    bool is_refunded;
} active_run;

/* The task of an open step. */
typedef struct {
    task task; /* first, so that the queue's tasks can be cast back */
    active_run *active;
    int64_t step;
    const step_result *storing; /* that waits for its large parts to be stored */
    bool is_unaudited;          /* an executor has been given its query */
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

    record_set *reviews;
    record_set *bookmarks;
    record_set *shares;
    run_watcher *watcher;
    void *watcher_context;

    record_set *signing;
    record_set *sweeps;
    json_t *sweeping; /* the tenants whose sweep is under way */
    int64_t last_sweep;
    int64_t last_expiry;
    json_t *erasing; /* the members of the runs whose erasure is not stored yet */
    record_set *indexes_built;
    size_t tenants_to_backfill;

    TAILQ_HEAD(, upload) uploads;
    json_t *filling; /* the names of their folders */
    record_set *stamps;
    int folder_sweeps; /* under way */
    int64_t next_folder_sweep;
};

/* audited.c */

/* Each attempt at a query gets one line, from whichever of these comes first. */
void step_task_audit(step_task *ended, const step_result *result);
void step_task_audit_unfinished(step_task *ended);
/* Unless the line of its last query has told how it ended. */
void run_audit_end(const active_run *active);
void request_audit_refusal(const runs *self, const identity *who, const run_request *request,
                           const failure *why);
/* `artifact` is NULL for its rows. */
void run_audit_download(const runs *self, const run *taken, const char *user, const call *asked,
                        const char *artifact);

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
/* Why its source keeps one of its tasks waiting, or NULL. */
const char *active_held_reason(const active_run *active);
bool active_waits_for_provider(const active_run *active);

step *step_of(const step_task *doing);
/* A name that means the same step to a later broker. */
short_text step_task_name(const step_task *named);
step_task *step_task_named(const runs *self, const char *name);

/* reach.c */

/* Records the asker's access to another source of the run, unless that has been done. */
bool run_reach(const runs *self, run *reaching, const source *whole, failure *why);
/* The source as the run sees it, for a task that has started. Borrowed, or NULL. */
const source *run_source_seen(const runs *self, const run *owner, const char *source_id);
/* Borrowed; NULL when none is recorded. */
source_access *run_access_to(const run *self, const char *source_id);
/* The strictest level among its sources. */
privacy_level run_privacy(const runs *self, const run *owner);
/* As source_for_worker, at that level. */
json_t *run_source_for_planner(const runs *self, const run *owner, const source *seen);
/* How often anyone has lost access to one of its sources. */
int64_t run_cuts(const runs *self, const run *made);
/* False after stopping a run whose asker no longer has its access. */
bool active_keeps_access(active_run *active);
/* Stops an unfinished run whose asker has been shut out. */
void active_check_asker(active_run *active);
/* The source as the step's task will see it. NULL when the step must wait for that to be read, or
 * the run has been stopped. */
const source *step_prepare_source(active_run *active, const step *ready);
bool active_awaits_source(const active_run *active);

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
/* Takes it out of every index. */
void run_unlist(runs *self, const char *tenant_name, const run_entry *entry);
/* Whether the runs that end in this state have an index. Those that succeed are too many. */
bool state_has_index(const char *state);
/* `user` is NULL for the whole tenant's. */
short_text state_index_key(const char *state, const char *tenant_name, const char *user);
/* Adds a finished run to the indexes of its state, if there are any, or takes it out. */
void run_index_by_state(runs *self, const run *ended, op_kind kind);
/* False when a source of it is gone or its time is up, even before a sweep has erased it. The time
 * of one that is pinned or shared is never up. */
bool run_is_kept(const runs *self, const run *stored);

/* folders.c */

extern const shape stamp_shape;
/* Once the records are loaded. No folder may be made until this change is stored. */
void folders_open(runs *self);
/* Gives the part a new folder. */
void folder_assign(runs *self, const char *run_id, kept_part *part);
folder folder_of(const kept_part *part);
/* These delete once every change so far is stored. */
void folder_discard(runs *self, folder discarded);
void folders_discard_of(runs *self, const run *erased);
/* Begins a sweep, if one is due. */
void folders_sweep(runs *self);

/* erase.c */

payer payer_of_run(const run *owner);
/* Removes its record, results and artifacts, and its place in every index. */
void run_erase(runs *self, const run *erased);
/* True of a record that was read before its erasure reached the store. */
bool run_was_just_erased(const runs *self, const run *stored);

/* backfill.c */

extern const shape indexes_built_shape;
void state_indexes_backfill(runs *self);
bool state_indexes_are_whole(const runs *self);

/* parts.c */

/* The rows [first, end). */
typedef struct {
    int64_t first, end;
} row_span;

/* As a continuation. The content is borrowed, and NULL after a failure. */
typedef struct {
    void (*handler)(void *state, bytes *content, const failure *why);
    void *state;
    void (*abandon)(void *state);
} part_receiver;

row_span span_of_all(const step_output *rows);
bool span_is_all(const step_output *rows, row_span span);
/* The start of `wanted` that lies in one row group. */
row_span span_within_group(const step_output *rows, row_span wanted);
table_cut cut_of(const step_output *rows, row_span wanted);
/* For a part that is not in row groups. */
void part_read(runs *self, const char *run_id, const kept_part *part, part_receiver receiver);
void rows_read(runs *self, const char *run_id, const step_output *rows, row_span wanted,
               part_receiver receiver);

/* uploads.c */

typedef struct upload {
    runs *owner;
    TAILQ_ENTRY(upload) entry;
    tenant_load *load;
    char run_id[RUN_ID_SIZE + 1];
    short_text task_name;
    int64_t lease;
    text_list folders;
    int64_t bytes;
    int waits;   /* for the store */
    char *error; /* the store's first */
    bool given_up;

    /* The row groups that came before the result. */
    kept_part grouped;
    json_t *group_rows;
    LIST_OF(bytes *) groups; /* all of them while a planner may want the table, and else none */

    step_result *result; /* once it has come */
} upload;

/* `asked` is passed through, and may be NULL. */
typedef void upload_handler(upload *self, call *asked);

upload *upload_new(const step_task *sending, int64_t lease_id);
/* The one under this lease that still waits for its result, or NULL. */
upload *upload_find(const step_task *sending, int64_t lease_id);
/* NULL when its task has ended, or has been taken from its worker. */
step_task *upload_task(const upload *self);
/* Its folders stay. */
void upload_free(upload *self);
void upload_drop_groups(upload *self);
/* Frees those that no task wants, and deletes their folders. */
void uploads_tidy(runs *self);
void upload_add_piece(upload *self, kept_part *part, bytes *piece);
void upload_add_bytes(upload *self, kept_part *part, bytes *content);
/* In row groups, if it is large. */
void upload_add_table(upload *self, step_output *rows, bytes *whole);
/* Runs once all that was added is stored, or has failed. */
void upload_then(upload *self, upload_handler *handler, call *asked);

/* find.c */

/* Whether it is theirs, or they are its admin, and their access still covers it. */
bool may_see(const runs *self, const identity *who, const run *shown);
/* For a run that is theirs, and that they may not see. */
void explain_uncovered(failure *why);
/* As run_find, for reading only: it also finds a run that is shared, if their access covers it. */
void run_find_to_read(runs *self, const identity *who, const char *id, run_receiver receiver);
/* Whether they have a run that they have found only because it is shared. */
bool is_visitor_of(const runs *self, const identity *who, const run *found);
/* Delivers to `found` with the call as its context, or refuses the call. */
run_receiver receiver_for_call(call *asked, void (*found)(runs *, const run *, void *));

/* links.c: signed tokens for artifacts and answers. */

enum { LINK_TO_ANSWER = -1 };
extern const shape signing_shape;
void links_open(runs *self);
/* As links_sign, but the tokens hold only while the caller's key or sign-in does, and a visitor's
 * only while the run is shared. */
void links_sign_for_caller(const runs *self, const run *shown, const identity *who, bool is_visitor,
                           json_t *view);
bool link_check(const runs *self, const char *token, failure *why);
/* False when someone has lost access to the run since the token was made. */
bool link_stands(const runs *self, const char *token, const run *linked, failure *why);
/* Of a token that has passed: its run, and its artifact's number or LINK_TO_ANSWER. */
short_text link_run(const char *token);
long link_number(const char *token);
/* For whom it was made. */
short_text link_user(const char *token, const run *linked);

/* row_replies.c */

/* False after refusing a call whose `offset` or `limit` is no count. */
bool check_range(call *asked);
/* Whether the call asks for no range, and for no groups that the table has. */
bool takes_table_as_it_is(const call *asked, const step_output *rows);
/* These reply with *answer and, as its part, an artifact or the rows that the call asks for. */
void reply_with_part(runs *self, call *asked, message **answer, const run *shown,
                     const kept_part *part);
void reply_with_rows(runs *self, call *asked, message **answer, const run *shown,
                     const step_output *rows);
/* For a call that repeats a reply's `next`. `only` is the one result that it may read, or NULL. */
void reply_with_next_group(runs *self, call *asked, const run *shown, const step_output *only);

/* replies.c */

/* A new reply or progress message with the run's view, and no part. */
message *run_message(const runs *self, const char *type, const call *asked, const run *shown);
/* Replies with the run, and its answer's table if it has one. */
void reply_with_run(runs *self, call *asked, const run *shown);

/* waiters.c */

/* Replies when the run has finished. */
void reply_when_finished(runs *self, call *asked, const run *awaited);
/* Unless it has changes that are not stored yet, after which it reports anyway. */
void waiters_report_progress(const active_run *active);
void waiters_answer(active_run *active);
/* Drops the run from memory and from the store, and refuses its waiters. */
void active_discard(active_run *active, const char *reason);
/* At a user's wish: with the model replies that it put in the cache, whether it has ended or not.
 */
void run_delete(runs *self, const run *deleted);

/* task_messages.c */

message *step_task_describe(const task *described);

/* results.c */

void step_task_finished(task *finished, const message *result);
/* Whether the tenant's quota has room for so many bytes more. */
bool run_may_keep(const active_run *active, int64_t size, failure *why);
/* False after failing the upload's step, if the store has failed it. */
bool upload_is_sound(upload *self);
/* Ends the step with this error, and stops its worker. */
void step_task_fail(const step_task *failed, const failure *why);

/* step_tasks.c */

void step_tasks_start_ready(active_run *active);

/* reach_review.c */

source_watcher runs_review_access;

/* resume.c */

/* Takes a stored run, and carries on from the results that were stored. */
active_run *active_resume(runs *self, run *stored);

/* sweep.c */

extern const shape sweep_shape;

/* admit.c */

void admissions_abandon(runs *self);
/* Stops the runs of whoever has been shut out, and those that are still being admitted. */
standing_watcher runs_review_askers;

/* lists.c */

runs_handler on_cancel_matching, on_delete_matching;
void cancel_for(active_run *active, const identity *who);
