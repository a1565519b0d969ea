/* A slot: a child process that runs one task at a time and keeps its sources open between them.
 *
 * A request is a task's head with `timeout_ms` and `seat`, the place of its source among those that
 * the slot keeps. The executor chooses seats. To fill one, the request also has `source`,
 * `password` and `guard`. A `connect` takes no seat. The reply is the task's result. */
#pragma once

enum { SLOT_SEATS = 8 };

/* One side's descriptors. With a single socket for both ways, reading a reply would wake the slot
 * for nothing. */
typedef struct {
    int requests; /* a socket */
    int replies;  /* a pipe */
    int cancel;   /* an eventfd, which the executor both sets and clears */
} slot_ends;

/* Returns when the executor closes the channel. */
void slot_serve(slot_ends ends);
