/* Gets tasks done: it speaks to the workers, and gives a task out again when its worker is lost. */
#pragma once
#include "broker/base/env.h"
#include "broker/queue/queue.h"

typedef struct dispatcher dispatcher;

/* Gives the task that a worker's name for it means, or NULL. */
typedef task *task_finder(void *context, const char *name);

dispatcher *dispatcher_new(const broker_env *env);
/* Every task must have been withdrawn. */
void dispatcher_destroy(dispatcher **self);
/* Once the stored runs have their tasks. If there are any, nothing is given out for a moment, so
 * that workers can claim what they were running. */
void dispatcher_open(dispatcher *self, bool has_resumed, task_finder *find, void *context);
int64_t dispatcher_opened_at(const dispatcher *self);
queue *dispatcher_queue(const dispatcher *self);

/* Takes the task out of wherever it is, and tells its worker to stop. The owner may then free it.
 */
void dispatcher_withdraw(dispatcher *self, task *withdrawn);
/* Stops the task's worker, if it has one, and queues the task again at no cost. */
void dispatcher_restart(dispatcher *self, task *restarted);
/* Ends a task with no worker's word. */
void task_finish_with(task *failed, const failure *why);
/* Gives waiting tasks to workers. */
void dispatcher_give_out(dispatcher *self, bool many_sources);
/* Stops a long task, to run again later, where it keeps another tenant or user from their share. */
void dispatcher_reclaim(dispatcher *self, bool many_sources);

/* NULL for a peer that has not joined. */
worker *dispatcher_worker_at(const dispatcher *self, const peer *who);
/* The lease that a worker's message names, or NULL. */
lease *dispatcher_lease_of(const dispatcher *self, const peer *from, const message *sent);

/* `granted_role` is what the peer's credentials allow, or NULL for any. */
void dispatcher_on_heartbeat(dispatcher *self, const peer *from, const char *granted_role,
                             const json_t *fields);
void dispatcher_on_done(dispatcher *self, lease *held, const message *result);
void dispatcher_on_goodbye(dispatcher *self, const peer *from);
/* Sending is how a closed connection is found, so workers that have tasks get more pulses. */
void dispatcher_pulse(dispatcher *self, bool idle_too);
/* Removes the workers that have been gone or silent for too long. */
void dispatcher_expire(dispatcher *self);
/* After a pause of the broker's own, their silence means nothing. */
void dispatcher_forgive_silence(dispatcher *self);
