/* Shared by dispatcher.c, outages.c and workers.c. */
#pragma once
#include "broker/queue/dispatcher.h"

struct dispatcher {
    const broker_env *env;
    queue *queue;
    int64_t first_lease;
    int64_t next_lease;
    int64_t opened_at;
    int64_t gives_out_from;
    task_finder *find;
    void *find_context;
};

/* Sends to a worker, and notes when its connection is gone. */
void send_to_worker(dispatcher *self, worker *to, const message *outgoing);
void send_cancel(dispatcher *self, const lease *held);
/* `sent` is NULL for a task that was adopted. */
void note_started(dispatcher *self, task *started, const message *sent);
/* For a task that has no lease. `lost` makes it cost an attempt. */
void retry_task(dispatcher *self, task *retried, bool lost);
/* For a task that has just ended. True when it failed through no fault of its own, and has been put
 * back or given up here. */
bool outage_absorbs(dispatcher *self, worker *holder, task *ended, const message *result);
