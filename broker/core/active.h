/* The runs in memory: those that are unfinished, or whose end is not stored yet. */
#pragma once
#include "broker/core/request.h"

typedef struct {
    char *name;
    bytes *content;
} held_result;

struct active_run {
    run *run;
    json_t *source;
    run_list *list; /* changed_runs, storing_runs or NULL */
    TAILQ_ENTRY(active_run) entry;
    bool indexed;
    int results_loading;
    request_list waiters;
    size_t waiter_count;
    held_result *held;
    size_t held_count;
};

active_run *active_find(broker *self, const char *id);
/* Takes a run that has just been admitted. */
active_run *active_admit(broker *self, run *admitted);
/* Takes a stored run, and carries on from the results that were stored. */
active_run *active_resume(broker *self, run *stored);
/* Advances the run. Its new work starts once the change is stored. */
void active_changed(broker *self, active_run *active);
/* Ends it with an error, which is handed over. */
void active_stop(broker *self, active_run *active, json_t *error);
/* Cancels it and drops it from memory, storing nothing. */
void active_discard(broker *self, active_run *active, const char *reason);

void active_hold(broker *self, active_run *active, const char *name, bytes *content);
/* Borrowed, or NULL. */
bytes *active_held(const active_run *active, const char *name);

/* Answers the request when the run ends. */
void active_add_waiter(broker *self, active_run *active, request *asked);
void active_report_progress(broker *self, active_run *active);

/* For broker.c. */
void active_write_changed(broker *self);
void active_on_stored(broker *self);
void active_expire(broker *self);
void active_destroy_all(broker *self);

/* run_index.c: where runs are stored and listed. */

typedef struct {
    int64_t created;
    char id[RUN_ID_SIZE + 1];
    char source_id[SOURCE_ID_SIZE + 1];
    char user[NAME_MAX_BYTES + 1];
} run_entry;

short_text run_key(const char *id);
run_entry run_entry_of(const run *stored);
/* Members sort by age. */
short_text run_entry_member(const run_entry *entry);
bool run_entry_parse(const char *member, size_t size, run_entry *entry);
void run_index_add(broker *self, const run *stored);
/* Removes the run's record, results and artifacts, and its place in every index. */
void run_erase(broker *self, const char *tenant, const run_entry *entry);
/* False when its source is gone or its time is up, even before a sweep has erased it. */
bool run_is_kept(const broker *self, const run *stored);

/* run_replies.c */

/* A new reply or progress message with the run's view, and no part. */
message *run_message(broker *self, const char *type, const request *asked, const run *shown);
/* Replies with the run, and its answer's table if it has one. */
void reply_with_run(broker *self, request *asked, const run *shown);
/* Replies with *answer and, as its part, the run's blob that `header` describes. */
void reply_with_result(broker *self, request *asked, message **answer, const run *shown,
                       const json_t *header);

/* Adds tokens to the artifacts and the answer of a view or a summary. */
void run_view_sign(broker *self, json_t *view);
enum { TOKEN_FOR_ANSWER = -1 };
/* Checks a signed token, and gives its run and its artifact's number or TOKEN_FOR_ANSWER. */
bool token_open(broker *self, const char *token, char id[RUN_ID_SIZE + 1], long *number,
                failure *why);

/* run_requests.c: finds a run by id or "last", for a caller who may see it, or else refuses. */
void with_run(broker *self, request *asked, const char *id, run_handler *handler);
bool may_see(const request *asked, const run *shown);
