/* Workers that crash and freeze. */
#include "proto/ability.h"
#include "tests/sim/world.h"
#include <stdio.h>

enum { SLOTS = 3, HELD_MAX = 32, RESERVED_TOKENS = 300 };

typedef struct {
    message *task;
    int64_t due;
    bool needs_permit;
} held_task;

typedef struct {
    int life;
    int64_t mark, next_heartbeat, frozen_until;
    held_task held[HELD_MAX];
} fake_worker;

static fake_worker workers[WORKER_COUNT];
static const char *const roles[] = {"planner", "executor", "sandbox"};

static int64_t lease_of(const held_task *held)
{
    return held->task ? field_integer(held->task->head, "lease", 0) : -1;
}

static void finish(int index, held_task *held, message *done)
{
    field_set_integer(done->head, "lease", lease_of(held));
    network_to_broker(FIRST_WORKER_PEER + index, done);
    message_destroy(&done);
    message_destroy(&held->task);
}

static held_task *find(fake_worker *self, int64_t lease)
{
    for (held_task *each = self->held; each < self->held + HELD_MAX; each++)
        if (lease_of(each) == lease)
            return each;
    return NULL;
}

static void start(fake_worker *self, const message *task)
{
    held_task *vacant = find(self, -1);
    if (!vacant || find(self, field_integer(task->head, "lease", 0)))
        return;
    *vacant = (held_task){.task = message_with("task", json_copy(task->head)),
                          .needs_permit = text_equal(field_text(task->head, "kind"), "plan")};
    vacant->due = vacant->needs_permit ? sim.now : sim.now + random_below(800) * MS;
    for (size_t i = 0; i < task->part_count; i++)
        message_add_part(vacant->task, task->parts[i]);
}

/* A lease calls the model at most once, even when a stale copy of its task arrives later. */
static json_t *paid_leases;

static void cache_reply(int index, const held_task *held, const char *lease)
{
    AUTO_MESSAGE message *put = message_with(
        "cache.put", json_pack("{sOs[s]}", "source", field(field(held->task->head, "source"), "id"),
                               "keys", digest_of(lease, strlen(lease)).hex));
    field_set_integer(put->head, "lease", lease_of(held));
    AUTO_BYTES bytes *reply = bytes_copy(lease, strlen(lease));
    message_add_part(put, reply);
    network_to_broker(FIRST_WORKER_PEER + index, put);
}

static void take_permit(int index, held_task *held, const message *reply)
{
    if (field(reply->head, "error")) {
        finish(index, held,
               message_with("done", json_pack("{sO}", "error", field(reply->head, "error"))));
        return;
    }
    AUTO_FREE char *lease = text_format("%lld", (long long)lease_of(held));
    if (!paid_leases)
        paid_leases = json_object();
    tenant_of(held->task)->tokens_spent += field(paid_leases, lease) ? 0 : USED_TOKENS;
    field_set_flag(paid_leases, lease, true);
    cache_reply(index, held, lease);
    held->needs_permit = false;
    held->due = sim.now + random_below(2000) * MS;
}

void workers_receive(int index, const message *received)
{
    fake_worker *self = &workers[index];
    held_task *held =
        find(self, field_integer(received->head, "lease", field_integer(received->head, "id", 0)));
    if (message_is(received, "task"))
        start(self, received);
    else if (message_is(received, "pulse"))
        self->mark = field_integer(received->head, "mark", 0);
    else if (held && message_is(received, "cancel"))
        finish(index, held,
               message_with("done",
                            json_pack("{so}", "error", notice_new(KIND_CANCELLED, "stopped"))));
    else if (held && held->needs_permit)
        take_permit(index, held, received);
}

static void send_heartbeat(int index)
{
    fake_worker *self = &workers[index];
    json_t *tasks = json_array();
    for (const held_task *each = self->held; each < self->held + HELD_MAX; each++) {
        if (each->task)
            json_array_append_new(tasks, json_pack("[OI]", field(each->task->head, "name"),
                                                   (json_int_t)lease_of(each)));
    }
    AUTO_FREE char *id = text_format("%d-%d", index, self->life);
    AUTO_MESSAGE message *heartbeat = message_with(
        "heartbeat", json_pack("{sssssisIso}", "worker", id, "role", roles[index % COUNT_OF(roles)],
                               "slots", SLOTS, "mark", (json_int_t)self->mark, "tasks", tasks));
    json_object_set_new(heartbeat->head, "abilities",
                        json_pack("[ss]", ABILITY_PROBES, ABILITY_GRANTS));
    network_to_broker(FIRST_WORKER_PEER + index, heartbeat);
    self->next_heartbeat = sim.now + 500 * MS;
}

static void ask_permit(int index, held_task *held)
{
    json_int_t lease = lease_of(held);
    AUTO_MESSAGE message *permit = message_with(
        "permit", json_pack("{sIsIsi}", "id", lease, "lease", lease, "tokens", RESERVED_TOKENS));
    network_to_broker(FIRST_WORKER_PEER + index, permit);
    held->due = sim.now + SECOND;
}

static void crash(fake_worker *self)
{
    for (held_task *each = self->held; each < self->held + HELD_MAX; each++)
        message_destroy(&each->task);
    *self = (fake_worker){.life = self->life + 1};
}

void workers_step(void)
{
    for (int index = 0; index < WORKER_COUNT; index++) {
        fake_worker *self = &workers[index];
        if (fault(300))
            crash(self);
        if (fault(600))
            self->frozen_until = sim.now + random_below(6000) * MS;
        if (sim.now < self->frozen_until)
            continue;
        if (sim.now >= self->next_heartbeat)
            send_heartbeat(index);
        if (sim.workers_stall)
            continue;
        for (held_task *each = self->held; each < self->held + HELD_MAX; each++)
            if (each->task && each->due <= sim.now && each->needs_permit)
                ask_permit(index, each);
            else if (each->task && each->due <= sim.now)
                finish(index, each, result_of(FIRST_WORKER_PEER + index, each->task));
    }
}

void workers_clear(void)
{
    for (int index = 0; index < WORKER_COUNT; index++)
        crash(&workers[index]);
    memset(workers, 0, sizeof workers);
    json_decref(paid_leases);
    paid_leases = NULL;
}
