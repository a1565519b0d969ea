#include "broker/server/server.h"
#include "broker/core/broker.h"
#include "broker/server/audit.h"
#include "broker/server/disk_watch.h"
#include "broker/server/home_format.h"
#include "broker/server/home_lock.h"
#include "broker/server/results_command.h"
#include "broker/server/revocations.h"
#include "broker/server/router.h"
#include "broker/server/steady_time.h"
#include "broker/server/waiting.h"
#include "broker/store/redis/store.h"
#include "broker/store/results/location.h"
#include "broker/store/results/porters.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/stop_signal.h"
#include "common/text.h"
#include "proto/link.h"
#include <stdlib.h>
#include <unistd.h>
#include <zmq.h>

enum {
    TICK_MS = 100,
    TIDY_MS = 1000,
    REOPEN_MS = 250,
    FIRST_REOPEN_MS = 20,
    /* Then the store and the workers get their turn. */
    MESSAGES_PER_TURN_MAX = 256,
};
enum {
    POLL_ROUTER,
    POLL_SIGNAL,
    POLL_RESULTS,
    POLL_STORE,
    POLL_GATE = POLL_STORE + STORE_POLL_COUNT,
    POLL_COUNT
};

typedef struct {
    broker_config config;
    store_options options;
    router *router;
    audit *audit;
    char *result_location; /* NULL when results stay in Redis */
    porters *results;
    bool has_private_redis;
    disk_watch disk;
    buffer revocations;
    waiting waiting;
    int signal_fd;
    steady_time time;
    int64_t next_tick_ms, next_tidy_ms, next_open_ms;
    int failed_opens;

    /* These exist together, while this broker holds the lease. */
    store *store;
    broker *broker;
    digest epoch;

    /* Why they do not. */
    failure trouble;
    bool standby;
} server;

static int64_t now_of(const server *self)
{
    return steady_time_at(&self->time, clocks_read());
}

static bool send_message(void *context, const peer *to, const message *outgoing)
{
    return router_send(((server *)context)->router, to, outgoing);
}

static void write_log(void *context, log_level level, const char *run, const char *text)
{
    (void)context;
    log_text(level, run, text);
}

static void write_audit(void *context, const audit_entry *entry)
{
    audit_add(((server *)context)->audit, entry);
}

static bool search_audit(void *context, const audit_filter *wanted, audit_page *out, failure *why)
{
    return audit_read(((server *)context)->audit, wanted, out, why);
}

static void note_trouble(server *self, const failure *why)
{
    failure before = self->trouble;
    if (self->standby)
        fail(&self->trouble, KIND_OVERLOADED, "this broker is a standby");
    else if (self->disk.shortage.text[0])
        fail(&self->trouble, KIND_OVERLOADED, "Redis is unavailable, and %s",
             self->disk.shortage.text);
    else
        fail(&self->trouble, KIND_OVERLOADED, "Redis is unavailable: %s", why->message);
    if (!text_equal(before.message, self->trouble.message))
        log_write(self->standby ? LEVEL_INFO : LEVEL_WARNING, NULL, "%s", self->trouble.message);
}

static void try_to_lead(server *self)
{
    failure why;
    self->store = store_open(&self->options, &self->standby, &why);
    if (!self->store) {
        /* At start-up, Redis is usually only a moment behind. */
        bool is_early = self->failed_opens++ < REOPEN_MS / FIRST_REOPEN_MS;
        self->next_open_ms = clock_monotonic_ms() + (is_early ? FIRST_REOPEN_MS : REOPEN_MS);
        note_trouble(self, &why);
        return;
    }
    json_auto_t *host = json_pack("{s{siss}sO}", "broker", "pid", (int)getpid(), "version",
                                  ASKQ_VERSION, "redis", store_description(self->store));
    field_set_text(host, "result_store", self->result_location ? self->result_location : "redis");
    buffer_release(&self->revocations);
    revocations_read(&self->revocations);
    self->config.revocations = self->revocations.data;
    broker_outlet outlet = {send_message, write_log,       write_audit,
                            self,         revocations_add, search_audit};
    self->epoch = digest_random();
    self->broker = broker_new(&self->config, outlet, digest_random().hex, host, now_of(self));
    fail(&self->trouble, KIND_OVERLOADED, "the broker is loading its runs");
}

static void drop_broker(server *self)
{
    store_close(&self->store, false);
    porters_abandon(self->results);
    broker_destroy(&self->broker);
}

/* What is in memory may now differ from what is stored, so it is dropped and loaded afresh. */
static void step_down(server *self, const failure *why)
{
    drop_broker(self);
    self->next_open_ms = clock_monotonic_ms() + FIRST_REOPEN_MS;
    note_trouble(self, why);
}

static bool is_serving(const server *self)
{
    return self->broker && broker_is_ready(self->broker);
}

static void send_pong(server *self, const peer *to)
{
    AUTO_MESSAGE message *pong = message_new("pong");
    if (is_serving(self)) {
        field_set_text(pong->head, "session",
                       router_session(self->router, to, self->epoch.hex).hex);
    } else {
        field_set_text(pong->head, "reason", self->trouble.message);
        field_set_flag(pong->head, "standby", self->standby || self->broker);
    }
    router_send(self->router, to, pong);
}

static bool is_worker(void *context, const peer *who)
{
    server *self = context;
    return self->broker && broker_knows_worker(self->broker, who);
}

static void read_messages(server *self)
{
    arrival next;
    for (int count = 0;
         count < MESSAGES_PER_TURN_MAX && router_receive(self->router, is_worker, self, &next);
         count++) {
        if (!next.content)
            continue;
        if (!is_serving(self) || message_is(next.content, "ping"))
            send_pong(self, &next.from);
        else
            broker_receive(self->broker, &next.from, next.granted_role, &next.content,
                           now_of(self));
        message_destroy(&next.content);
    }
}

static void read_store(server *self, const zmq_pollitem_t polled[STORE_POLL_COUNT])
{
    struct pollfd list[STORE_POLL_COUNT] = {0};
    for (size_t i = 0; i < STORE_POLL_COUNT; i++) {
        bool readable = polled[i].revents & (ZMQ_POLLIN | ZMQ_POLLERR);
        list[i].revents =
            (short)((readable ? POLLIN : 0) | (polled[i].revents & ZMQ_POLLOUT ? POLLOUT : 0));
    }
    bool done[REDIS_CHANNEL_COUNT];
    failure why;
    if (!store_progress(self->store, list, done, &why)) {
        step_down(self, &why);
        return;
    }
    /* One batch can end hundreds of runs, each with its line. */
    log_gather(true);
    for (channel which = 0; which < REDIS_CHANNEL_COUNT; which++)
        if (done[which])
            broker_batch_done(self->broker, which, now_of(self));
    log_gather(false);
}

static void watch_disk(server *self)
{
    if (!self->has_private_redis)
        return;
    disk_watch_look(&self->disk);
    if (self->broker)
        broker_set_disk_shortage(self->broker, self->disk.shortage.text);
}

/* A broker's time never goes back, so a new one takes over from the store. */
static void follow_clock(server *self)
{
    if (!steady_time_follow(&self->time, clocks_read()) || !self->broker)
        return;
    log_write(LEVEL_WARNING, NULL, "the clock was set back, so the runs are loaded afresh");
    drop_broker(self);
}

static void do_timed_work(server *self)
{
    int64_t now_ms = clock_monotonic_ms();
    if (now_ms >= self->next_tick_ms)
        follow_clock(self);
    if (!self->broker && now_ms >= self->next_open_ms)
        try_to_lead(self);
    if (now_ms >= self->next_tick_ms) {
        self->next_tick_ms = now_ms + TICK_MS;
        watch_disk(self);
        if (self->broker)
            broker_tick(self->broker, now_of(self));
        audit_flush(self->audit);
    }
    if (now_ms >= self->next_tidy_ms) {
        self->next_tidy_ms = now_ms + TIDY_MS;
        router_tidy(self->router);
        if (setting_text("alive_file"))
            file_touch(setting_text("alive_file"));
    }
}

static void begin_batch(server *self, channel which, store_batch *batch)
{
    if (which == CHANNEL_RESULTS) {
        porters_begin(self->results, batch);
        return;
    }
    /* An outside Redis rewrites its log as its own operators see fit. */
    if (which == CHANNEL_RECORDS)
        batch->frees_much =
            self->has_private_redis && disk_watch_take_rewrite(&self->disk, batch->frees_much);
    store_begin(self->store, which, batch);
}

static void push_work_out(server *self)
{
    broker_dispatch(self->broker, now_of(self));
    for (channel which = 0; which < CHANNEL_COUNT; which++) {
        store_batch *batch = broker_next_batch(self->broker, which);
        if (batch)
            begin_batch(self, which, batch);
    }
}

static void wait_for_events(server *self, zmq_pollitem_t items[POLL_COUNT])
{
    const gate *admitting = router_gate(self->router);
    items[POLL_ROUTER] =
        (zmq_pollitem_t){.socket = router_socket(self->router), .events = ZMQ_POLLIN};
    items[POLL_SIGNAL] = (zmq_pollitem_t){.fd = self->signal_fd, .events = ZMQ_POLLIN};
    items[POLL_RESULTS] = (zmq_pollitem_t){.fd = porters_fd(self->results), .events = ZMQ_POLLIN};
    items[POLL_GATE] =
        (zmq_pollitem_t){.socket = admitting ? gate_socket(admitting) : NULL, .events = ZMQ_POLLIN};
    struct pollfd list[STORE_POLL_COUNT];
    if (self->store)
        store_poll_list(self->store, list);
    for (size_t i = 0; i < STORE_POLL_COUNT; i++) {
        bool writes = self->store && (list[i].events & POLLOUT);
        items[POLL_STORE + i] = (zmq_pollitem_t){.fd = self->store ? list[i].fd : -1,
                                                 .events = ZMQ_POLLIN | (writes ? ZMQ_POLLOUT : 0)};
    }
    bool opens_first = !self->broker && self->next_open_ms < self->next_tick_ms;
    int64_t wait_ms =
        (opens_first ? self->next_open_ms : self->next_tick_ms) - clock_monotonic_ms();
    waiting_poll(&self->waiting, items, admitting ? POLL_COUNT : POLL_GATE, wait_ms);
}

/* False when the stored data cannot be served. */
static bool serve(server *self)
{
    for (;;) {
        if (self->broker && broker_obstacle(self->broker)) {
            log_write(LEVEL_ERROR, NULL, "%s", broker_obstacle(self->broker)->message);
            return false;
        }
        do_timed_work(self);
        if (self->broker)
            push_work_out(self);
        zmq_pollitem_t items[POLL_COUNT];
        wait_for_events(self, items);
        if (items[POLL_SIGNAL].revents)
            return true;
        if (items[POLL_GATE].revents)
            gate_answer(router_gate(self->router));
        if (self->store)
            read_store(self, &items[POLL_STORE]);
        if (items[POLL_RESULTS].revents && porters_finish(self->results))
            broker_batch_done(self->broker, CHANNEL_RESULTS, now_of(self));
        if (items[POLL_ROUTER].revents)
            read_messages(self);
    }
}

static redis_address *address_from_settings(failure *why)
{
    if (setting_text("redis_url"))
        return redis_address_parse(setting_text("redis_url"), why);
    AUTO_FREE char *home = settings_home_path("");
    AUTO_FREE char *path = link_local_socket(home, "redis.sock");
    AUTO_FREE char *url = text_format("unix://%s", path);
    return redis_address_parse(url, why);
}

static bool open_result_store(server *self, failure *why)
{
    self->has_private_redis = !setting_text("redis_url");
    self->result_location = result_location();
    self->config.has_result_store = self->result_location != NULL;
    self->results = porters_new(self->result_location, why);
    if (self->results)
        results_note_location(self->result_location);
    return self->results != NULL;
}

static void close_result_store(server *self)
{
    porters_destroy(&self->results);
    free(self->result_location);
}

int server_run(void)
{
    server self = {.config = config_from_settings(), .signal_fd = stop_signal_watch()};
    self.waiting.busy_poll_us = setting_integer("busy_poll_us");
    failure why;
    digest home_id;
    bool has_home = home_lock_take(&home_id, &why) && home_raise_format(&why);
    redis_address *address = has_home ? address_from_settings(&why) : NULL;
    self.router = address && open_result_store(&self, &why) ? router_new(&why) : NULL;
    if (!self.router) {
        log_write(LEVEL_ERROR, NULL, "%s", why.message);
        close_result_store(&self);
        redis_address_destroy(&address);
        return EXIT_FAILURE;
    }
    if (!self.config.owner_key)
        log_write(LEVEL_WARNING, NULL, "ASKQ_OWNER_KEY is not set, so nobody can act as the owner");
    const char *prefix = setting_text("redis_prefix");
    self.options = (store_options){address, prefix ? prefix : "",
                                   (int)setting_integer("redis_replicas"), home_id.hex};
    self.audit = audit_new();

    bool was_asked_to_stop = serve(&self);

    log_write(LEVEL_INFO, NULL, "stopping");
    store_close(&self.store, true);
    close_result_store(&self);
    broker_destroy(&self.broker);
    buffer_release(&self.revocations);
    audit_destroy(&self.audit);
    router_destroy(&self.router);
    redis_address_destroy(&address);
    return was_asked_to_stop ? EXIT_SUCCESS : EXIT_FAILURE;
}
