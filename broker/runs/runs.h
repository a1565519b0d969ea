/* All runs: admitting them, moving them on, storing them, and answering calls about them. */
#pragma once
#include "broker/runs/logic/run.h"
#include "broker/sources/cache.h"
#include "broker/sources/grants.h"

typedef struct runs runs;

/* What runs are built on. Each outlives them. */
typedef struct {
    broker_env *env;
    storage *store;
    records *kept;
    accounts *payers;
    dispatcher *workers;
    errands *runner;
    sources *known;
    cache *replies;
} runs_ground;

runs *runs_new(runs_ground ground);
void runs_destroy(runs **self);
/* Once the records are loaded: resumes the unfinished runs, opens the dispatcher, and calls back.
 */
void runs_load(runs *self, void (*loaded)(void *context), void *context);

/* Where a run, or the reason why there is none, is delivered: exactly one of the two is called,
 * now or later, unless the broker ends first. The run is borrowed for that call. */
typedef struct {
    void (*found)(runs *self, const run *result, void *context);
    void (*refused)(const failure *why, void *context);
    void *context;
} run_receiver;

/* The one way in which a run begins. A request that has been admitted before gives the same run,
 * and is not charged again. Takes what *request owns, and shares the array `warnings`, which may be
 * NULL. Tell nobody of the run until the store has it, as store_then_send does. */
void admit(runs *self, const identity *who, run_request *request, json_t *warnings,
           run_receiver receiver);

/* Whether the present access of `who` covers all that the run read, on each of its sources. */
bool run_is_covered(const runs *self, const identity *who, const run *made);
/* By id, or "last". `who` is NULL for the holder of a signed link, and else outlives the search. */
void run_find(runs *self, const identity *who, const char *id, run_receiver receiver);
/* Whether it is unfinished, or its end is not stored yet. */
bool run_is_active(const runs *self, const char *id);
/* Adds tokens for `user` to the artifacts and the answer of a view or a summary. */
void links_sign(const runs *self, const run *shown, const char *user, json_t *view);

/* Hears of a run's end, at least once. A record that it changes is stored with that end. */
typedef void run_watcher(void *context, const run *ended);
void runs_watch(runs *self, run_watcher *watcher, void *context);

/* Adds the changed runs to the batch of records that is about to be taken. */
void runs_write_changed(runs *self);
/* That batch is stored, so their new steps may start and their ends be told. */
void runs_on_stored(runs *self);
/* Ends the runs whose deadline has passed. */
void runs_expire(runs *self);
/* Erases, in its own time, the runs that have expired or whose source is gone, and the results
 * that no run names. */
void runs_sweep(runs *self);
/* Whether queries for Python may go on. */
bool runs_have_memory(const runs *self);
/* Removes a source with its runs, cached replies and documents. */
void runs_remove_source(runs *self, source *removed);

/* Each ends its call, now or later. */
typedef void runs_handler(runs *self, call *asked);
runs_handler on_submit, on_wait, on_get, on_cancel, on_delete, on_artifact, on_redeem;
runs_handler on_rows, on_rows_put, on_store_probe;
runs_handler on_runs, on_dead_list, on_dead_retry;
