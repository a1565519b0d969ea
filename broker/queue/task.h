/* A task: one piece of work for one worker. It does a step of a run, or it is an errand. */
#pragma once
#include "proto/ability.h"
#include "proto/message.h"
#include "proto/source.h"
#include "proto/step.h"
#include <sys/queue.h>

typedef struct task task;
typedef struct lane lane;
typedef struct lease lease;

/* How a task's owner hears of it. Only the first two are required. */
typedef struct {
    /* A new `task` message, with its name and without its lease. */
    message *(*describe)(const task *self);
    /* `result` is a worker's `done`, or one made for a failure. The task has no lease now, and is
     * the owner's to withdraw. */
    void (*finished)(task *self, const message *result);

    /* A worker has it. `sent` is NULL when an earlier broker gave it out. */
    void (*started)(task *self, const message *sent);
    /* It waits again. */
    void (*returned)(task *self);
    /* True keeps it from starting, until queue_unpark. */
    bool (*must_park)(const task *self);

    /* These are about its calls to a model. A negative amount gives tokens back. */
    bool (*may_spend)(const task *self, int64_t tokens, failure *why);
    void (*spent)(task *self, int64_t tokens);
    void (*delay_changed)(task *self);
    void (*cached)(task *self, const char *key);
} task_handlers;

/* Its owner embeds it and fills in the first group, whose pointers must outlive it. */
struct task {
    const task_handlers *handlers;
    const char *kind;
    role role;
    const char *tenant;            /* "" for none */
    const char *user;              /* whose run it serves; NULL for an errand */
    const char *spender;           /* the user who pays for its model calls, or NULL */
    const char *source_id;         /* "" for none */
    const source_options *options; /* of that source, or NULL; they bind only executors */
    const char *ability;           /* that its worker must have, or NULL */
    bool needs_grants;             /* and ABILITY_GRANTS beside it */
    bool for_owner;                /* whose tokens are counted apart */
    bool urgent;                   /* goes before the rest of its lane: its run has begun */
    bool waits_for_source;         /* while that is paused or away */
    int64_t losses;                /* attempts that were lost with their worker */
    int64_t queued;

    int64_t troubled_since; /* when it first found its source away, or 0 */
    int64_t interruptions;
    text_list tried; /* ids of the executors that could not reach the source */
    lane *lane;      /* at most one of these three is set: it waits, runs or is parked */
    lease *lease;
    bool parked;
    TAILQ_ENTRY(task) entry;
};

enum { LOSSES_BEFORE_ISOLATION = 2, ATTEMPTS_MAX = 3 };

/* It may be what kills its workers, so it must have one to itself. */
static inline bool task_is_suspect(const task *self)
{
    return self->losses >= LOSSES_BEFORE_ISOLATION;
}
