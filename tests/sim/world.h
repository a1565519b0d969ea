/* A seeded world around the broker's real state machine: a store, a faulty network, workers and a
 * client. Everything follows from the seed, so a failure replays. */
#pragma once
#include "broker/core/broker.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"

enum { CLIENT_PEER = 0, WORKER_COUNT = 6, QUESTION_QUOTA = 50, TOKEN_QUOTA = 4000 };

typedef struct {
    unsigned seed;
    unsigned random_state;
    int64_t now;
    bool faults; /* off while the world is set up, and while it heals */
    int64_t tokens_spent;
} world;

extern world sim;

int random_below(int bound);
/* True once in `times`, and never while faults are off. */
bool fault(int times);
__attribute__((format(printf, 2, 3))) void require(bool holds, const char *format, ...);

/* network.c: each direction keeps its order, but for stale copies that arrive much later. */
void network_to_broker(int from, const message *sent);
bool network_to_peer(void *context, const peer *to, const message *sent);
/* `target` is NULL while no broker serves. */
void network_deliver(broker *target);
void network_clear(void);

/* store.c */
void store_apply(store_batch *batch);
void store_clear(void);

/* workers.c */
void workers_receive(int index, const message *received);
void workers_step(void);
void workers_clear(void);

/* client.c */
void client_receive(const message *received);
void client_step(void);
bool client_is_set_up(void);
/* Asks again for every run, as after a disaster. */
void client_begin_audit(void);
bool client_is_done(void);
/* Checks the budgets, and forgets everything. */
void client_finish(void);
