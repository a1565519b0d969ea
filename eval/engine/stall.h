/* Says why nothing finishes, such as that no planner is connected. The evaluation goes on waiting,
 * for a worker may be on its way. */
#pragma once
#include "client/connection.h"

typedef struct stall_watch stall_watch;

/* `broker` must outlive it. */
stall_watch *stall_watch_new(connection *broker);
void stall_watch_destroy(stall_watch **self);

/* Call it with the result of every connection_receive, NULL too. After a silence it asks for the
 * queues' status, and prints each cause once. */
void stall_watch_observe(stall_watch *self, const message *received);
