#include "broker/budget/budget.h"
#include "broker/core/active.h"
#include "broker/core/metrics.h"
#include "broker/core/sources.h"
#include "broker/core/tasks.h"

enum { PULSE_EVERY = 500 * MS, OWN_PAUSE = 2 * SECOND };

static digest hash_of_key(const char *key)
{
    return key ? digest_of(key, strlen(key)) : (digest){0};
}

broker *broker_new(const broker_config *config, broker_outlet outlet, const char *seed,
                   json_t *host, int64_t now)
{
    broker *self = NEW(broker);
    *self = (broker){
        .config = *config,
        .outlet = outlet,
        .host = json_incref(host),
        .now = now,
        .seed = text_copy(seed),
        .owner_key_hash = hash_of_key(config->owner_key),
        .gateway_key_hash = hash_of_key(config->gateway_key),
        .storage = storage_new(),
        .records = json_object(),
        .changed_records = json_object(),
        .sources_by_id = json_object(),
        .runs = zhashx_new(),
        .runs_by_tenant = json_object(),
        .held_by_tenant = json_object(),
        .permit_turns = json_object(),
        .earliest_deadline = INT64_MAX,
        .queue = queue_new(),
        /* Counting from the time keeps these leases apart from an earlier broker's. */
        .first_lease = now,
        .next_lease = now,
        .providers = json_object(),
        .refreshing = json_object(),
        .outdated = json_object(),
        .sweeping = json_object(),
        .last_tick = now,
        .metrics = metrics_new(),
    };
    TAILQ_INIT(&self->requests);
    TAILQ_INIT(&self->permits);
    TAILQ_INIT(&self->changed_runs);
    TAILQ_INIT(&self->storing_runs);
    TAILQ_INIT(&self->jobs);
    TAILQ_INIT(&self->parked);
    load_begin(self);
    return self;
}

void broker_destroy(broker **self)
{
    broker *ended = *self;
    if (!ended)
        return;
    ended->outlet.send = NULL;
    active_destroy_all(ended);
    while (!TAILQ_EMPTY(&ended->jobs))
        assignment_drop(ended, TAILQ_FIRST(&ended->jobs));
    while (!TAILQ_EMPTY(&ended->requests))
        request_free(ended, TAILQ_FIRST(&ended->requests));
    queue_destroy(&ended->queue);
    storage_destroy(&ended->storage);
    metrics_destroy(&ended->metrics);
    zhashx_destroy(&ended->runs);
    json_t *owned[] = {ended->host,          ended->records,        ended->changed_records,
                       ended->sources_by_id, ended->runs_by_tenant, ended->providers,
                       ended->refreshing,    ended->sweeping,       ended->held_by_tenant,
                       ended->permit_turns,  ended->outdated};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        json_decref(owned[i]);
    free(ended->seed);
    free(ended);
    *self = NULL;
}

digest broker_draw(broker *self)
{
    short_text input = short_format("%" PRIu64 " %s", self->draws++, self->seed);
    return digest_of(input.text, strlen(input.text));
}

void broker_log(broker *self, log_level level, const char *run_id, const char *format, ...)
{
    AUTO_BUFFER buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    self->outlet.log(self->outlet.context, level, run_id, buffer_text(&text));
}

bool broker_send(broker *self, const peer *to, const message *outgoing)
{
    return self->outlet.send && self->outlet.send(self->outlet.context, to, outgoing);
}

bool broker_is_ready(const broker *self)
{
    return self->ready;
}

bool broker_knows_worker(broker *self, const peer *who)
{
    return worker_at(self, who) != NULL;
}

static void receive_request(broker *self, request *asked, const char *granted_role)
{
    if (field_integer(asked->body->head, "v", PROTOCOL_VERSION) != PROTOCOL_VERSION)
        refuse(self, asked, KIND_INVALID_REQUEST, "this broker speaks version %d of the protocol",
               PROTOCOL_VERSION);
    else if (granted_role && text_equal(granted_role, "client") == request_is_workers(asked))
        refuse(self, asked, KIND_UNAUTHORIZED, "the credentials of a %s may not send %.64s",
               granted_role, message_type(asked->body));
    else
        request_route(self, asked);
}

void broker_receive(broker *self, const peer *from, const char *granted_role, message **incoming,
                    int64_t now)
{
    self->now = now;
    if (message_is(*incoming, "done"))
        worker_on_done(self, from, *incoming);
    else if (message_is(*incoming, "heartbeat"))
        worker_on_heartbeat(self, from, granted_role, (*incoming)->head);
    else if (message_is(*incoming, "goodbye"))
        worker_on_goodbye(self, from);
    else
        receive_request(self, request_new(self, from, incoming), granted_role);
    message_destroy(incoming);
}

void broker_tick(broker *self, int64_t now)
{
    self->now = now;
    /* When the broker itself was paused, its workers' silence means nothing. */
    if (now - self->last_tick > OWN_PAUSE)
        workers_forgive_silence(self);
    self->last_tick = now;
    if (now - self->last_pulse >= PULSE_EVERY) {
        self->last_pulse = now;
        /* Even an empty batch renews the lease and finds out whether the store has room. */
        store_then(self, CHANNEL_RECORDS, (continuation){0});
        workers_pulse(self);
    }
    if (!self->ready)
        return;
    workers_expire(self);
    active_expire(self);
    jobs_expire(self);
    permits_on_tick(self);
    sources_refresh_outdated(self);
    sweep_on_tick(self);
}

void broker_dispatch(broker *self, int64_t now)
{
    self->now = now;
    if (self->ready && now >= self->dispatch_from && !self->store_full)
        tasks_dispatch(self);
}

store_batch *broker_next_batch(broker *self, channel which)
{
    if (storage_is_busy(self->storage, which))
        return NULL;
    if (which == CHANNEL_RECORDS) {
        active_write_changed(self);
        records_write_changed(self);
    }
    return storage_take_batch(self->storage, which);
}

void broker_batch_done(broker *self, channel which, int64_t now)
{
    self->now = now;
    if (which == CHANNEL_RECORDS) {
        bool full = storage_batch_found_no_room(self->storage);
        if (full != self->store_full)
            broker_log(self, LEVEL_WARNING, NULL, full ? "Redis is full" : "Redis has room again");
        self->store_full = full;
        active_on_stored(self);
    }
    storage_finish_batch(self, which);
}
