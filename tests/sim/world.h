/* A seeded world around the broker's real state machine: a store, a faulty network, workers, an
 * owner and the clients of several tenants. Everything follows from the seed, so a failure replays.
 *
 * One wave of runs meets the faults, and may fail but never lie. A second comes once the faults
 * have stopped, and must succeed. Then schedules meet faults and downtime. */
#pragma once
#include "broker/core/broker.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"

enum { CLIENT_PEER, OWNER_PEER, COURIER_PEER, FIRST_WORKER_PEER, WORKER_COUNT = 6 };
/* The quotas are each tenant's. Its last source is removed while the faults last. */
enum { TENANT_COUNT = 3, SOURCE_COUNT = 3, QUESTION_QUOTA = 20, TOKEN_QUOTA = 1600 };

typedef struct {
    char *key;
    int64_t tokens_spent;
    bool removal_sent; /* of its last source */
    bool removal_done;
    int64_t away_until[SOURCE_COUNT];
} sim_tenant;

typedef struct {
    unsigned seed;
    unsigned random_state;
    int64_t now;
    bool faults;    /* off while the world is set up, and while it heals */
    bool is_paused; /* each tenant's first source, for certain */
    bool workers_stall;
    sim_tenant tenants[TENANT_COUNT];
} world;

extern world sim;

int random_below(int bound);
/* True once in `times`, and never while faults are off. */
bool fault(int times);
__attribute__((format(printf, 2, 3))) void require(bool holds, const char *format, ...);
void world_step(void);

/* network.c: each direction keeps its order, but for stale copies that arrive much later. */
void network_to_broker(int from, const message *sent);
bool network_to_peer(void *context, const peer *to, const message *sent);
/* Whether a client's message with this type and id is still on its way. */
bool network_carries(const char *type, int id);
/* `target` is NULL while no broker serves. */
void network_deliver(broker *target);
void network_clear(void);

/* store.c */
/* The result store fails some operations, before or after doing them. */
void store_apply(channel which, store_batch *batch);
/* Borrowed: an object of the result store's folders. */
json_t *store_folders(void);
/* Borrowed: an object of the hashes and indexes, by key. */
json_t *store_contents(void);
void store_clear(void);

/* leftovers.c: requires that the store holds nothing that it should have let go. */
void leftovers_check(void);

/* workers.c */
void workers_receive(int index, const message *received);
void workers_step(void);
void workers_clear(void);

/* results.c: what a worker computes. An answer reads "TARGET: QUESTION", so it tells which source
 * and which run it came from. */
enum { USED_TOKENS = 100 };
/* A question with this in it gets a first plan that fails. */
#define NEEDS_REPAIR "hard"
/* Ends the answer of the one candidate that disagrees with the others. */
#define ASTRAY " astray"
message *result_of(int peer_index, const message *task);

/* groups.c */
/* Sends all of a result's row groups but the last, which it adds to `done`. */
void groups_send(int peer_index, const message *task, const char *text, message *done);
/* The answer that a reply's part holds, in either form. The caller frees it. */
char *groups_answer_in(bytes *part);

/* owner.c */
void owner_set_up(void);
/* Runs the world until the reply, which is borrowed. `fields` is handed over. */
const json_t *owner_call(const char *type, json_t *fields);
void owner_step(void);
void owner_receive(const message *received);
void owner_lift_quotas(void);
/* Of each tenant's first source. */
void owner_set_paused(bool is_paused);
void owner_clear(void);
/* The tenant of a task's source, whose name is "db" and two digits: the tenant's and its own. */
sim_tenant *tenant_of(const message *task);

/* schedules.c */
#define WEBHOOK_HOST "hooks.example"
void schedules_set_up(void);
/* Each schedule must make a run for this time, and none for a time that is not named. */
void schedules_expect(int64_t minute);
bool schedules_have_run(bool and_delivered);
/* Checks all of their runs, and forgets them. */
void schedules_check(void);
void courier_receive(const message *received);
void courier_step(void);

/* client.c */
/* Begins a wave of runs. If faults are off, each must succeed. */
void client_begin_wave(int count);
void client_receive(const message *received);
void client_step(void);
/* Asks again for every run, as after a disaster. */
void client_begin_audit(void);
bool client_is_done(void);
/* Checks the wave as a whole, and forgets it. */
void client_end_wave(void);
