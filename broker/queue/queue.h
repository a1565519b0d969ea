/* Decides which worker gets which task. A free slot goes to the tenant that holds the fewest, and
 * then to such a user; equals, and a user's sources, take turns. It sends nothing and calls no
 * handler. */
#pragma once
#include "broker/base/names.h"
#include "broker/base/peer.h"
#include "broker/queue/task.h"

typedef struct queue queue;
typedef struct worker worker;

/* A slot in use. */
struct lease {
    TAILQ_ENTRY(lease) entry;
    int64_t id;
    worker *holder;
    task *task; /* NULL once the work is no longer wanted, until the worker has stopped it */
    lane *lane; /* NULL for work that this broker never knew */
    int64_t began;
    bool is_reclaimed; /* its task has made way for another's */
    bool alone;
    bool listed; /* in the heartbeat being read */
    bool for_owner;
    char spender[NAME_MAX_BYTES + 1]; /* the user whose cap its tokens count against, or "" */
    double cost;                      /* reserved */
    int64_t tokens;                   /* reserved */
    int64_t wait_until;               /* for a provider, or 0 */
};

/* What a worker says of itself. */
typedef struct {
    char *id;
    char *role;
    char *host;
    int64_t pid;
    char *site;
    int64_t slots;
    bool draining;
    bool traces;
    text_list abilities;
    int64_t mark;
    json_t *tasks; /* pairs of a name and a lease */
} heartbeat;

extern const shape heartbeat_shape;

struct worker {
    TAILQ_ENTRY(worker) entry;
    peer peer;
    role role;
    heartbeat said; /* the latest */
    int64_t running;
    int64_t heard;
    int64_t gone_since;  /* 0 while its connection stands */
    json_t *unreachable; /* source id to the time until which others are preferred */
    TAILQ_HEAD(, lease) leases;
};

typedef TAILQ_HEAD(worker_list, worker) worker_list;

queue *queue_new(void);
/* Frees the workers and leases too. Every task must have been withdrawn. */
void queue_destroy(queue **self);

worker_list *queue_workers(queue *self);
worker *queue_add_worker(queue *self, role which);
/* Its leases must have been released. */
void queue_remove_worker(queue *self, worker *removed);

void queue_push(queue *self, task *waiting);
/* Takes out a task that waits or is parked. */
void queue_withdraw(queue *self, task *waiting);
/* Sets a waiting task aside. */
void queue_park(queue *self, task *waiting);
/* These put it back, at the front. */
void queue_unpark(queue *self, task *parked);
void queue_unpark_all(queue *self);
/* The next task that can start, still waiting, and the worker for it. `many_sources` makes a
 * source leave some slots free for the others. */
task *queue_next(queue *self, role which, bool many_sources, int64_t now, worker **chosen);

/* A long task that should make way, because another tenant or user waits who holds far fewer slots;
 * or NULL. Ask when queue_next has none to start. */
lease *queue_overstayer(queue *self, role which, bool many_sources, int64_t now);

/* Gives a slot to a waiting task, or with NULL counts one that is used by unknown work. */
lease *queue_grant(queue *self, worker *holder, task *waiting, int64_t id);
void queue_release(queue *self, lease **released);
const char *lease_tenant(const lease *self);

/* Whether some connected worker could take the task, now or when it has room. */
bool queue_can_serve(const queue *self, const task *waiting);

typedef struct {
    int64_t depth, running, oldest;
    int64_t no_worker, source_cap, parked; /* why tasks wait */
    int64_t source_away, source_paused;
    int64_t provider_backoff; /* running tasks that wait for a provider */
    int64_t runnable;         /* what a new worker could take */
    int64_t workers, slots;
} queue_figures;

/* For one tenant, or for all with NULL. */
queue_figures queue_measure(const queue *self, role which, const char *tenant_name, int64_t now);
