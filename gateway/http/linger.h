/* Connections that were refused in the middle of an upload. Closing one with unread bytes resets
 * it, and the client then loses the refusal, so the rest is read and dropped for a moment. */
#pragma once

typedef struct lingerers lingerers;

lingerers *linger_new(void);
void linger_destroy(lingerers **self);
/* Keeps its own copy of the descriptor. */
void linger_add(lingerers *self, int fd);
/* Readable when linger_run has work. */
int linger_fd(const lingerers *self);
/* Call it at least once a second. */
void linger_run(lingerers *self);
