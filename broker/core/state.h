/* Everything that a broker holds in memory, shared by the files of core/ and budget/. */
#pragma once
#include "broker/core/broker.h"
#include "broker/queue/queue.h"
#include "broker/run/run.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <czmq.h>

#define OWNER_USER "owner"
#define DEFAULT_TENANT "default"

typedef struct request request;
typedef struct active_run active_run;
typedef struct assignment assignment;
typedef struct storage storage;
typedef struct metrics metrics;
typedef TAILQ_HEAD(request_list, request) request_list;
typedef TAILQ_HEAD(run_list, active_run) run_list;
typedef TAILQ_HEAD(assignment_list, assignment) assignment_list;

struct broker {
    broker_config config;
    broker_outlet outlet;
    json_t *host;
    int64_t now;
    char *seed;
    uint64_t draws;
    digest owner_key_hash;
    digest gateway_key_hash;

    storage *storage;
    int loads_pending; /* ready once this is 0 */
    bool ready;
    int64_t ready_since;
    bool store_full;

    /* Tenants, keys, sources and counters: see records.h. */
    json_t *records;
    json_t *changed_records;
    json_t *sources_by_id;

    request_list requests; /* all that are unanswered */
    int64_t admitting;     /* submissions whose idempotency key is being looked up */

    int64_t last_admitted;
    zhashx_t *runs;         /* active_run by id */
    json_t *runs_by_tenant; /* counts */
    run_list changed_runs;
    run_list storing_runs;
    int64_t earliest_deadline;
    int64_t held_bytes;
    json_t *held_by_tenant;

    queue *queue;
    assignment_list jobs;
    assignment_list parked; /* queries that wait for held_bytes to fall */
    int64_t first_lease;
    int64_t next_lease;
    int64_t dispatch_from; /* until then, workers may claim what they were running */

    request_list permits; /* that wait for a provider's rate */
    json_t *permit_turns; /* for each tenant, permits_granted at its last one */
    int64_t permits_granted;
    json_t *providers;  /* when each may next be called */
    json_t *refreshing; /* source id to when its last background refresh began */
    json_t *outdated;   /* the ids of sources whose schema changed since then */
    json_t *sweeping;   /* the tenants whose old runs are being removed */
    bool trimming_cache;
    int64_t last_tick, last_pulse, last_sweep, last_expiry;
    metrics *metrics;
};

/* 64 hex digits that nobody without the seed can foresee. */
digest broker_draw(broker *self);
__attribute__((format(printf, 4, 5))) void broker_log(broker *self, log_level level,
                                                      const char *run_id, const char *format, ...);
/* Sends at once, whatever is still unstored. */
bool broker_send(broker *self, const peer *to, const message *outgoing);

/* load.c */
void load_begin(broker *self);
/* Ends one of the loads counted in loads_pending. */
void load_step_done(broker *self);

/* sweep.c */
void sweep_on_tick(broker *self);
/* Removes, now or after a restart, everything of the tenant's sources that no longer exist. */
void sweep_after_removal(broker *self, const char *tenant);
