/* The parts of a broker, shared by the files of this folder. Each is built on those above it. */
#pragma once
#include "broker/core/broker.h"
#include "broker/queue/permits.h"
#include "broker/schedules/schedules.h"

/* The refusals of callers with no key that stands, in the present second. */
typedef struct {
    int64_t since;
    int64_t count;
} strangers;

struct broker {
    broker_env env;
    storage *store;
    records *kept;
    calls *calls;
    accounts *accounts;
    dispatcher *workers;
    errands *errands;
    permits *permits;
    sources *sources;
    cache *cache;
    runs *runs;
    zones *zones;
    deliveries *deliveries;
    shelf *shelf;
    schedules *schedules;

    json_t *host;
    bool ready;
    failure *obstacle; /* why it never will be, or NULL */
    int64_t last_tick;
    int64_t last_pulse;
    strangers strangers;
};

/* Handlers of the calls that span several parts. */
typedef void broker_handler(broker *self, call *asked);
/* status.c */
broker_handler on_status, on_health, on_metrics, on_usage;
/* submission.c */
broker_handler on_any_submit;
run_watcher on_run_ended;
/* audit_queries.c */
broker_handler on_audit;
/* removal.c */
broker_handler on_source_remove, on_tenant_remove, on_person_leave;

/* audited_calls.c. A call that concerns no one tenant gets a line that only the owner reads. */
void audit_call(broker *self, const call *asked, const message *answer, bool concerns_tenant);
/* Once a second, says how many strangers' refusals got no line. */
void audit_count_unrecorded(broker *self);

/* routes.c: authenticates a call and passes it to its handler. `router` is the broker. */
void route_call(void *router, call *asked);
void route_answered(void *router, const call *asked, const message *answer);
/* Whether it is one of the calls that only workers make. */
bool is_workers_call(const call *asked);
