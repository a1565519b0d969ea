/* The queue's structure, shared by the files of this folder. */
#pragma once
#include "broker/queue/queue.h"

/* One source's work for one role. It lasts while any of that is waiting or running. */
struct lane {
    TAILQ_ENTRY(lane) entry;
    struct tenant_lanes *owner;
    char *source_id;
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
    TAILQ_HEAD(, lane) lanes; /* whose turn is next comes first */
} tenant_lanes;

struct queue {
    worker_list workers;
    TAILQ_HEAD(, tenant_lanes) tenants[ROLE_COUNT]; /* likewise */
    int64_t suspect_count[ROLE_COUNT];
    TAILQ_HEAD(, task) parked;
};

/* How many more of the task's source may run. INT64_MAX for no cap. */
int64_t lane_room(const lane *self, const task *next);
