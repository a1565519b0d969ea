#include "broker/store/redis/store.h"
#include "broker/store/redis/pipeline.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <stdlib.h>
#include <string.h>

enum { LEASE_MS = 5000, RENEW_EVERY_MS = 400, GONE_AFTER_MS = 1000, REPLICA_PATIENCE_MS = 2000 };

/* `leader` fences writes and never expires, so a broker that was only slow may go on. It is
 * `leader-alive` that expires, and lets another broker take over.
 *
 * The leader also subscribes to a channel named by its token, and says so in `leader-listens`. A
 * killed one's connection closes, which a slow one's does not: only then is the wait cut short. */
static const char ACQUIRE_SCRIPT[] =
    "#!lua flags=allow-oom\n"
    "local prefix, home_id, token = ARGV[1], ARGV[2], ARGV[3]\n"
    "local alive = redis.call('GET', prefix .. 'leader-alive')\n"
    "local function is_gone()\n"
    "  if redis.call('GET', prefix .. 'leader-listens') ~= alive then return false end\n"
    "  return redis.pcall('PUBSUB', 'NUMSUB', prefix .. alive)[2] == 0 and\n"
    "    redis.call('PTTL', prefix .. 'leader-alive') < ARGV[4] - ARGV[5]\n"
    "end\n"
    "if alive and string.sub(alive, 1, #home_id) ~= home_id and not is_gone() then return 0 end\n"
    "redis.call('SET', prefix .. 'leader', token)\n"
    "redis.call('SET', prefix .. 'leader-alive', token, 'PX', ARGV[4])\n"
    "return 1\n";

struct store {
    store_options options;
    pipeline *pipelines[REDIS_CHANNEL_COUNT];
    redis_link *failover;
    redis_link *presence; /* NULL where Redis allows no subscription */
    pipeline_terms terms;
    char *token;
    char *write_script;
    char *room_script;
    json_t *description;
    int64_t renew_ms;
};

static bool acquire(store *self, redis_link *connection, const store_options *options,
                    bool *standby, failure *why)
{
    AUTO_REPLY redisReply *won =
        redis_ask(connection, why, "EVAL %s 0 %s %s %s %d %d", ACQUIRE_SCRIPT, options->prefix,
                  options->home_id, self->token, LEASE_MS, GONE_AFTER_MS);
    if (!won)
        return strstr(why->message, "compiling")
                   ? fail(why, KIND_OVERLOADED, "askq needs Redis 7 or later")
                   : false;
    *standby = won->integer == 0;
    if (*standby)
        return fail(why, KIND_OVERLOADED, "another broker is active");
    if (options->replicas == 0)
        return true;
    /* What is loaded next will be acknowledged, so the replicas must hold it too. */
    AUTO_REPLY redisReply *holders =
        redis_ask(connection, why, "WAIT %d %d", options->replicas, REPLICA_PATIENCE_MS);
    if (holders && holders->integer < options->replicas)
        return fail(why, KIND_OVERLOADED, "only %lld of %d replicas answer (ASKQ_REDIS_REPLICAS)",
                    holders->integer, options->replicas);
    return holders != NULL;
}

static char *load_script(redis_link *connection, const char *script, failure *why)
{
    AUTO_REPLY redisReply *loaded = redis_ask(connection, why, "SCRIPT LOAD %s", script);
    return loaded ? text_copy(loaded->str) : NULL;
}

static char *info_value(const redisReply *info, const char *label)
{
    const char *line = info && info->str ? strstr(info->str, label) : NULL;
    const char *value = line ? line + strlen(label) : "";
    return text_copy_size(value, strcspn(value, "\r\n"));
}

/* A managed Redis may refuse CONFIG, which leaves those fields null. */
static json_t *describe(redis_link *connection)
{
    static const char *const asked[][2] = {{"appendonly", "appendonly"},
                                           {"appendfsync", "appendfsync"},
                                           {"maxmemory-policy", "maxmemory_policy"}};
    failure why;
    AUTO_REPLY redisReply *info = redis_ask(connection, &why, "INFO server");
    AUTO_FREE char *pid = info_value(info, "process_id:");
    AUTO_FREE char *version = info_value(info, "redis_version:");
    json_t *description = json_object();
    field_set_integer(description, "pid", strtoll(pid, NULL, 10));
    field_set_text(description, "version", version);
    for (size_t i = 0; i < COUNT_OF(asked); i++) {
        AUTO_REPLY redisReply *pair = redis_ask(connection, &why, "CONFIG GET %s", asked[i][0]);
        field_set_text(description, asked[i][1],
                       pair && pair->elements == 2 ? pair->element[1]->str : NULL);
    }
    return description;
}

/* Without this, a standby only waits longer. */
static bool subscribe(store *self)
{
    failure ignored;
    redis_link_free(self->presence);
    self->presence = redis_connect(self->options.address, &ignored);
    AUTO_REPLY redisReply *subscribed = self->presence
                                            ? redis_ask(self->presence, &ignored, "SUBSCRIBE %s%s",
                                                        self->options.prefix, self->token)
                                            : NULL;
    if (!subscribed) {
        redis_link_free(self->presence);
        self->presence = NULL;
    }
    return subscribed != NULL;
}

static void show_presence(store *self, redis_link *connection)
{
    failure ignored;
    if (subscribe(self))
        freeReplyObject(redis_ask(connection, &ignored, "SET %sleader-listens %s",
                                  self->options.prefix, self->token));
}

/* A proxy may close a connection that is always idle, and this broker would then look killed. */
static void keep_presence(store *self)
{
    if (self->presence &&
        poll(&(struct pollfd){redis_link_fd(self->presence), POLLIN, 0}, 1, 0) > 0)
        subscribe(self);
}

static bool open_records(store *self, const store_options *options, bool *standby, failure *why)
{
    redis_link *connection = redis_connect(options->address, why);
    if (connection && acquire(self, connection, options, standby, why) &&
        (self->write_script = load_script(connection, WRITE_SCRIPT, why)) &&
        (self->room_script = load_script(connection, ROOM_SCRIPT, why))) {
        show_presence(self, connection);
        self->description = describe(connection);
        self->pipelines[CHANNEL_RECORDS] = pipeline_new(connection, &self->terms);
        return true;
    }
    redis_link_free(connection);
    return false;
}

store *store_open(const store_options *options, bool *standby, failure *why)
{
    *standby = false;
    store *self = NEW(store);
    self->options = *options;
    self->token = text_format("%s%.16s", options->home_id, digest_random().hex);
    /* Subscribed first, so that a failover during the connecting is not missed. */
    self->failover = redis_watch_failover(options->address);
    redis_link *bulk =
        open_records(self, options, standby, why) ? redis_connect(options->address, why) : NULL;
    if (!bulk) {
        store_close(&self, false);
        return NULL;
    }
    self->pipelines[CHANNEL_BULK] = pipeline_new(bulk, &self->terms);
    self->terms = (pipeline_terms){options->prefix, self->token, self->write_script,
                                   self->room_script, options->replicas};
    return self;
}

void store_close(store **self, bool resign)
{
    store *closed = *self;
    if (!closed)
        return;
    store_op lapse = {.kind = OP_DELETE, .key = "leader-alive"};
    store_batch last = {0};
    TAILQ_INIT(&last.ops);
    TAILQ_INSERT_TAIL(&last.ops, &lapse, entry);
    if (resign && pipeline_can_begin(closed->pipelines[CHANNEL_RECORDS]))
        pipeline_begin(closed->pipelines[CHANNEL_RECORDS], &last, 0, false);
    for (channel which = 0; which < REDIS_CHANNEL_COUNT; which++)
        pipeline_destroy(&closed->pipelines[which]);
    redis_link_free(closed->failover);
    redis_link_free(closed->presence);
    json_decref(closed->description);
    free(closed->token);
    free(closed->write_script);
    free(closed->room_script);
    free(closed);
    *self = NULL;
}

json_t *store_description(const store *self)
{
    return self->description;
}

void store_begin(store *self, channel which, store_batch *batch)
{
    bool renews = which == CHANNEL_RECORDS && clock_monotonic_ms() >= self->renew_ms;
    if (renews) {
        keep_presence(self);
        self->renew_ms = clock_monotonic_ms() + RENEW_EVERY_MS;
    }
    pipeline_begin(self->pipelines[which], batch, renews ? LEASE_MS : 0, which == CHANNEL_RECORDS);
}

void store_poll_list(const store *self, struct pollfd list[STORE_POLL_COUNT])
{
    for (channel which = 0; which < REDIS_CHANNEL_COUNT; which++)
        list[which] = pipeline_poll_entry(self->pipelines[which]);
    list[REDIS_CHANNEL_COUNT] = (struct pollfd){
        .fd = self->failover ? redis_link_fd(self->failover) : -1, .events = POLLIN};
}

bool store_progress(store *self, const struct pollfd list[STORE_POLL_COUNT],
                    bool done[REDIS_CHANNEL_COUNT], failure *why)
{
    if (list[REDIS_CHANNEL_COUNT].revents)
        return fail(why, KIND_OVERLOADED, "Sentinel announced a failover, or went away");
    for (channel which = 0; which < REDIS_CHANNEL_COUNT; which++)
        if (!pipeline_progress(self->pipelines[which], list[which].revents, &done[which], why))
            return false;
    return true;
}
