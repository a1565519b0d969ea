/* A slot: a child process that runs one task at a time and keeps its sources open between them.
 *
 * A request is a task's head with `timeout_ms` and `seat`, the place of its source among those that
 * the slot keeps. The executor chooses seats. To fill one, the request also has `source`,
 * `password` and `guard`. A `connect` takes no seat. The reply is the task's result. */
#pragma once

enum { SLOT_SEATS = 8 };

/* Returns when the executor closes the channel. */
void slot_serve(int fd, int cancel_fd);
