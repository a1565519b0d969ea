#include "broker/core/state.h"
#include "common/text.h"
#include <assert.h>
#include <stdlib.h>

enum { PULSE_EVERY = 500 * MS, OWN_PAUSE = 2 * SECOND };

static void on_runs_loaded(void *context)
{
    ((broker *)context)->ready = true;
}

static void on_records(void *state, findings found)
{
    broker *self = state;
    failure why;
    if (!records_load(self->kept, found, &why)) {
        self->obstacle = failure_copy(&why);
        return;
    }
    accounts_open(self->accounts);
    keys_drop_revived(self->accounts);
    reports_resume_purges(self->accounts);
    sources_open(self->sources);
    deliveries_open(self->deliveries);
    shelf_open(self->shelf);
    schedules_open(self->schedules);
    runs_load(self->runs, on_runs_loaded, self);
}

broker *broker_new(const broker_config *config, broker_outlet outlet, const char *seed,
                   json_t *host, int64_t now)
{
    broker *self = NEW(broker);
    broker_env *env = &self->env;
    *env = (broker_env){*config, outlet, now, metrics_new(), .seed = text_copy(seed)};
    self->host = json_incref(host);
    self->last_tick = now;
    self->store = storage_new(env);
    self->kept = records_new(env, self->store);
    self->calls = calls_new(env, self->store, (call_router){route_call, route_answered, self});
    self->accounts = accounts_new(env, self->store, self->kept);
    self->workers = dispatcher_new(env);
    self->errands = errands_new(env, self->workers);
    self->permits = permits_new(env, self->accounts, self->workers);
    self->sources =
        sources_new(env, self->store, self->kept, self->accounts, self->workers, self->errands);
    self->cache = cache_new(env, self->store, self->kept, self->sources, self->workers);
    runs_ground ground = {env,           self->store,   self->kept,    self->accounts,
                          self->workers, self->errands, self->sources, self->cache};
    self->runs = runs_new(ground);
    self->zones = zones_new();
    self->deliveries = deliveries_new(ground, self->runs);
    self->shelf = shelf_new(ground, self->runs, self->zones);
    self->schedules =
        schedules_new((schedules_ground){env, self->kept, self->accounts, self->sources, self->runs,
                                         self->zones, self->shelf, self->deliveries});
    runs_watch(self->runs, on_run_ended, self);

    store_do(self->store, CHANNEL_RECORDS, OP_GET_ALL, "records", NULL);
    store_then(self->store, CHANNEL_RECORDS, (continuation){.handler = on_records, .state = self});
    return self;
}

void broker_destroy(broker **self)
{
    broker *ended = *self;
    if (!ended)
        return;
    ended->env.outlet.send = NULL; /* the next broker adopts the tasks, so none is cancelled */
    runs_destroy(&ended->runs);
    cache_destroy(&ended->cache);
    sources_destroy(&ended->sources);
    permits_destroy(&ended->permits);
    errands_destroy(&ended->errands);
    schedules_destroy(&ended->schedules);
    shelf_destroy(&ended->shelf);
    deliveries_destroy(&ended->deliveries);
    zones_destroy(&ended->zones);
    dispatcher_destroy(&ended->workers);
    accounts_destroy(&ended->accounts);
    calls_destroy(&ended->calls);
    records_destroy(&ended->kept);
    storage_destroy(&ended->store);
    metrics_destroy(&ended->env.metrics);
    free(ended->env.seed);
    free(ended->obstacle);
    json_decref(ended->host);
    free(ended);
    *self = NULL;
}

bool broker_is_ready(const broker *self)
{
    return self->ready;
}

const failure *broker_obstacle(const broker *self)
{
    return self->obstacle;
}

bool broker_knows_worker(const broker *self, const peer *who)
{
    return dispatcher_worker_at(self->workers, who) != NULL;
}

static void set_time(broker *self, int64_t now)
{
    assert(now >= self->env.now);
    self->env.now = now;
}

static void receive_call(broker *self, call *asked, const char *granted_role)
{
    if (field_integer(asked->body->head, "v", PROTOCOL_VERSION) != PROTOCOL_VERSION)
        refuse(asked, KIND_INVALID_REQUEST, "this broker speaks version %d of the protocol",
               PROTOCOL_VERSION);
    else if (granted_role && text_equal(granted_role, "client") == is_workers_call(asked))
        refuse(asked, KIND_UNAUTHORIZED, "the credentials of a %s may not send %.64s", granted_role,
               message_type(asked->body));
    else
        route_call(self, asked);
}

static void receive_done(broker *self, const peer *from, const message *result)
{
    lease *held = dispatcher_lease_of(self->workers, from, result);
    if (!held)
        return;
    permits_settle(self->permits, held, result);
    dispatcher_on_done(self->workers, held, result);
}

void broker_receive(broker *self, const peer *from, const char *granted_role, message **incoming,
                    int64_t now)
{
    assert(self->ready);
    set_time(self, now);
    const char *type = message_type(*incoming);
    if (text_equal(type, "done"))
        receive_done(self, from, *incoming);
    else if (text_equal(type, "heartbeat"))
        dispatcher_on_heartbeat(self->workers, from, granted_role, (*incoming)->head);
    else if (text_equal(type, "goodbye"))
        dispatcher_on_goodbye(self->workers, from);
    else
        receive_call(self, call_new(self->calls, from, incoming), granted_role);
    message_destroy(incoming);
}

void broker_tick(broker *self, int64_t now)
{
    set_time(self, now);
    if (now - self->last_tick > OWN_PAUSE)
        dispatcher_forgive_silence(self->workers);
    self->last_tick = now;
    bool pulses = now - self->last_pulse >= PULSE_EVERY;
    if (pulses) {
        self->last_pulse = now;
        /* Even an empty batch keeps this broker the leader, and finds out whether there is room. */
        store_then(self->store, CHANNEL_RECORDS, (continuation){0});
    }
    dispatcher_pulse(self->workers, pulses);
    if (!self->ready)
        return;
    dispatcher_expire(self->workers);
    if (!store_is_full(self->store))
        dispatcher_reclaim(self->workers, sources_count(self->sources) > 1);
    runs_expire(self->runs);
    errands_expire(self->errands);
    if (store_is_full(self->store))
        errands_refuse_waiting(self->errands, store_shortage(self->store));
    permits_on_tick(self->permits);
    audit_count_unrecorded(self);
    sources_on_tick(self->sources);
    runs_sweep(self->runs);
    deliveries_wake(self->deliveries);
    shelf_on_tick(self->shelf);
}

void broker_set_disk_shortage(broker *self, const char *shortage)
{
    storage_set_disk_shortage(self->store, shortage);
}

void broker_dispatch(broker *self, int64_t now)
{
    set_time(self, now);
    if (!self->ready || store_is_full(self->store))
        return;
    schedules_fire(self->schedules);
    deliveries_send(self->deliveries);
    if (runs_have_memory(self->runs))
        queue_unpark_all(dispatcher_queue(self->workers));
    dispatcher_give_out(self->workers, sources_count(self->sources) > 1);
}

store_batch *broker_next_batch(broker *self, channel which)
{
    if (storage_is_busy(self->store, which))
        return NULL;
    if (which == CHANNEL_RECORDS) {
        runs_write_changed(self->runs);
        records_write_changed(self->kept);
    }
    return storage_take_batch(self->store, which);
}

void broker_batch_done(broker *self, channel which, int64_t now)
{
    set_time(self, now);
    if (which == CHANNEL_RECORDS)
        runs_on_stored(self->runs);
    storage_finish_batch(self->store, which);
}
