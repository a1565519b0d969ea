/* The queue's structure, shared by the files of this folder. */
#pragma once
#include "broker/queue/holds.h"

/* How much of a pool one user, or one source, of a tenant holds. It lasts while it has a lane. */
typedef struct share {
    TAILQ_ENTRY(share) entry;
    char *name;
    int64_t lane_count;
    int64_t running;
    int64_t last_turn;
} share;

typedef TAILQ_HEAD(share_list, share) share_list;

/* One user's work on one source for one role. It lasts while any of that is waiting or running. */
struct lane {
    TAILQ_ENTRY(lane) entry;
    struct tenant_lanes *owner;
    share *user;
    share *source;
    bool waits_for_source; /* as all its tasks do */
    TAILQ_HEAD(task_list, task) waiting;
    task *last_urgent;           /* urgent tasks come first, in their own order of arrival */
    TAILQ_HEAD(, task) suspects; /* tasks that must run alone, which hold up no others */
    int64_t depth;
    int64_t running;
};

typedef struct tenant_lanes {
    TAILQ_ENTRY(tenant_lanes) entry;
    char *name;
    role role;
    int64_t running;
    share_list users;
    share_list sources;
    TAILQ_HEAD(, lane) lanes; /* whose turn is next comes first */
} tenant_lanes;

struct queue {
    worker_list workers;
    TAILQ_HEAD(, tenant_lanes) tenants[ROLE_COUNT]; /* likewise */
    int64_t suspect_count[ROLE_COUNT];
    TAILQ_HEAD(, task) parked;
    lane apart; /* tasks that are about to be failed; no worker is given these */
    int64_t turns;
    hold_list holds;
};

/* How many more of the task's source may run. INT64_MAX for no cap. */
int64_t lane_room(const queue *self, const lane *waiting_in, const task *next);
/* The hold that keeps its tasks from starting, or NULL. */
const hold *lane_held_by(const queue *self, const lane *waiting_in);
/* Moves a waiting task to the lane `apart`. */
void queue_set_apart(queue *self, task *waiting);
