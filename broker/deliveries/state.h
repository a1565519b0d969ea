/* Shared by the files of this folder. */
#pragma once
#include "broker/deliveries/deliveries.h"
#include "common/text.h"
#include <czmq.h>

enum { DELIVERY_ID_SIZE = 24 };

typedef enum { DELIVERY_PENDING, DELIVERY_DELIVERED, DELIVERY_DEAD } delivery_state;
extern const char *const delivery_state_names[];
extern const char *const delivery_kind_names[];

typedef struct {
    TAILQ_HEAD(, delivery) members;
    int64_t count;
} delivery_list;

/* What one tenant sends to one server, so that a slow server holds up no other. */
typedef struct {
    delivery_list ready;
    int64_t under_way;
} outbox;

/* Stored under TENANT:ID. */
typedef struct delivery {
    char id[DELIVERY_ID_SIZE + 1];
    char tenant[NAME_MAX_BYTES + 1];
    char user[NAME_MAX_BYTES + 1];
    char run[RUN_ID_SIZE + 1];
    char *saved; /* these two of its run, or NULL */
    char *schedule;
    delivery_kind kind;
    char *to;
    delivery_state state;
    int64_t attempts;
    int64_t attempts_before; /* someone had it tried again */
    int64_t created;
    int64_t next_attempt;
    int64_t finished;
    failure *error; /* of the last attempt that failed */

    deliveries *owner;   /* the rest is not stored */
    delivery_list *list; /* NULL during an attempt */
    TAILQ_ENTRY(delivery) entry;
    outbox *through;
    bool is_withdrawn; /* during an attempt, which removes it when it ends */
} delivery;

/* Each list has its oldest first. */
typedef struct {
    int64_t pending;
    delivery_list delivered;
    delivery_list dead;
} tenant_history;

struct deliveries {
    runs_ground on;
    runs *runs;
    record_set *all;
    record_set *secrets;
    zhashx_t *histories; /* by tenant */
    zhashx_t *outboxes;  /* by tenant and server */
    delivery_list resting;
    int64_t earliest_attempt;
    int64_t ready_count;
    int64_t next_trim;
};

/* deliveries.c */

/* `list` may be NULL. */
void delivery_move_to(delivery *moved, delivery_list *list);
/* Puts one that is in no list where its state belongs. */
void delivery_shelve(delivery *shelved);
void delivery_set_state(delivery *changed, delivery_state state);
void delivery_remove(delivery *removed);
void deliveries_trim_history(deliveries *self);
