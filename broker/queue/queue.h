/* Decides which worker gets which task. Tenants take turns, and within a tenant its sources do. */
#pragma once
#include "broker/peer.h"
#include "proto/ability.h"
#include "proto/message.h"
#include <stdint.h>
#include <sys/queue.h>

typedef enum { ROLE_PLANNER, ROLE_EXECUTOR, ROLE_SANDBOX, ROLE_COUNT } role;

const char *role_name(role which);
/* ROLE_COUNT for an unknown name. */
role role_named(const char *name);

typedef struct queue queue;
typedef struct lane lane;
typedef struct worker worker;
typedef struct lease lease;

/* The queue's part of a task. Its owner embeds it and fills in the first group. */
typedef struct task {
    role role;
    const char *tenant;
    const json_t *source; /* its record, or NULL; `options` has max_concurrent and site */
    bool urgent;          /* goes before the rest of its lane: its run has begun */
    bool alone;           /* must have a worker to itself */
    const char *ability;  /* that its worker must have, or NULL */
    json_t *tried;        /* ids of the executors that could not reach the source, or NULL */
    int64_t queued;

    lane *lane;   /* set while it waits */
    lease *lease; /* set while it runs */
    TAILQ_ENTRY(task) entry;
} task;

/* A slot in use. */
struct lease {
    TAILQ_ENTRY(lease) entry;
    int64_t id;
    worker *holder;
    task *task; /* NULL once the work is no longer wanted, until the worker has stopped it */
    lane *lane; /* NULL for work that this broker never knew */
    bool alone;
    bool listed;        /* in the heartbeat being read */
    bool for_owner;     /* whose tokens are counted apart */
    int64_t tokens;     /* reserved */
    int64_t wait_until; /* for a provider */
};

struct worker {
    TAILQ_ENTRY(worker) entry;
    peer peer;
    json_t *heartbeat; /* the latest */
    role role;
    int slots;
    int running;
    bool draining;
    int64_t heard;
    int64_t gone_since;  /* 0 while its connection stands */
    json_t *unreachable; /* source id to the time until which others are preferred */
    TAILQ_HEAD(, lease) leases;
};

typedef TAILQ_HEAD(worker_list, worker) worker_list;

queue *queue_new(void);
/* Frees the workers and leases too. Every waiting task must have been withdrawn. */
void queue_destroy(queue **self);

worker_list *queue_workers(queue *self);
worker *queue_add_worker(queue *self, role which);
/* Its leases must have been released. */
void queue_remove_worker(queue *self, worker *removed);

void queue_push(queue *self, task *waiting);
/* Takes a waiting task out. */
void queue_withdraw(queue *self, task *waiting);
/* The next task that can start, still waiting, and the worker for it. `many_sources` makes a
 * source leave some slots free for the others. */
task *queue_next(queue *self, role which, bool many_sources, int64_t now, worker **chosen);

/* Gives a slot to a waiting task, or with NULL counts one that is used by unknown work. */
lease *queue_grant(queue *self, worker *holder, task *waiting, int64_t id);
void queue_release(queue *self, lease **released);
const char *lease_tenant(const lease *self);

/* Whether some connected worker could take the task, now or when it has room. */
bool queue_can_serve(const queue *self, const task *waiting);

typedef struct {
    int64_t depth, running, oldest;
    int64_t no_worker, source_cap; /* why tasks wait */
    int64_t provider_backoff;      /* running tasks that wait for a provider */
    int64_t runnable;              /* what a new worker could take */
    int64_t workers, slots;
} queue_figures;

/* For one tenant, or for all with NULL. */
queue_figures queue_measure(const queue *self, role which, const char *tenant, int64_t now);
