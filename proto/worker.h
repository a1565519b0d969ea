/* The worker's side of the protocol: heartbeats, leases, calls to the broker and draining.
 * Everything runs on one czmq zloop, to which a role adds its own descriptors and timers. No
 * handler may block for more than a moment, or the heartbeats stop. */
#pragma once
#include "proto/ability.h"
#include "proto/message.h"
#include <czmq.h>

typedef struct task task;

typedef struct {
    const char *role;
    int slots;
    bool exports_traces;
    /* Names of what it can do beyond the first release's tasks. NULL, or a list that ends in NULL.
     */
    const char *const *abilities;
    /* Begins a task. The role must end every task with task_finish or task_fail, now or later. */
    void (*start)(task *started, void *context);
    /* Asks the role to stop the work and then end the task. Callbacks that the task was waiting
     * for are never called. */
    void (*cancel)(task *cancelled, void *context);
    void *context;
} worker_role;

/* A loop that leaves signals to worker_run. The caller destroys it. */
zloop_t *worker_loop_new(void);
/* Serves tasks until SIGTERM or SIGINT and the drain that follows, and returns the exit status.
 * It starts ZeroMQ's threads: a child made after that must exec. */
int worker_run(zloop_t *loop, const worker_role *role);

/* All borrowed until the task ends. */
const char *task_kind(const task *self);
const char *task_run_id(const task *self); /* NULL for work that is no run */
const json_t *task_fields(const task *self);
bytes *task_part(const task *self, size_t index);

/* A pointer for the role's own use. */
void task_set_data(task *self, void *data);
void *task_data(const task *self);

/* Ends the task and frees it. `result` comes from message_new("done") and is handed over; it
 * may hold an `error`. */
void task_finish(task **self, message **result);
void task_fail(task **self, const failure *why);

/* `reply` is borrowed, and holds `error` if the broker refused. */
typedef void task_reply_handler(task *self, const message *reply, void *argument);
/* Hands over a call, adding its `id` and the task's `lease`, and repeats it until a broker answers.
 * With a NULL handler it is sent once, and may outlive the task. */
void task_call(task *self, message **request, task_reply_handler *handler, void *argument);

/* `document` is borrowed (json_incref keeps it) and must not be changed. It is NULL on failure,
 * and an empty object when the source has no such document. */
typedef void task_document_handler(task *self, json_t *document, const failure *why,
                                   void *argument);
/* Gets the "catalog" or the "notes" of a task's `source`, cached by version. With a cached
 * document, the handler runs before this returns. */
void task_fetch_document(task *self, const json_t *source, const char *which,
                         task_document_handler *handler, void *argument);
