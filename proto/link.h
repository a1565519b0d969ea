/* A peer's connection to whichever broker is active. It pings, reconnects and fails over. */
#pragma once
#include "proto/message.h"
#include <stdint.h>

typedef struct broker_link broker_link;

/* `endpoints` is comma-separated. `credentials_path` may be NULL unless one of them is TCP.
 * Connecting goes on in the background. */
broker_link *link_new(const char *endpoints, const char *credentials_path, failure *why);
/* The same from the settings `broker` and `credentials`, or else the home's socket. */
broker_link *link_from_settings(failure *why);
/* A path to a socket in the home's run folder, short enough to connect to. The caller frees it. */
char *link_local_socket(const char *home, const char *name);
/* The endpoint of the broker that runs in `home`. The caller frees it. */
char *link_local_endpoint(const char *home);
/* Gives what was sent a moment to leave. */
void link_destroy(broker_link **self);

/* The next message, or NULL when none is waiting; never blocks. It also does the link's timed
 * work, so call it until it gives NULL whenever link_fd is readable, after sending, and at least
 * every link_timeout_ms. The caller destroys the result. */
message *link_receive(broker_link *self);
/* One descriptor for the link's whole life, to poll for reading. */
int link_fd(const broker_link *self);
int link_timeout_ms(const broker_link *self);
/* The ZeroMQ socket, for zmq_poll and zloop, with which there is no need to receive after sending.
 */
void *link_socket(const broker_link *self);

/* 0 while no active broker answers. Otherwise a number that changes whenever the broker has
 * forgotten this peer, which must then send its unanswered requests again. */
uint64_t link_session(const broker_link *self);

typedef enum {
    LINK_ACTIVE,
    LINK_SILENT,     /* no broker answers */
    LINK_STANDBY,    /* a broker answers, and may be about to take over */
    LINK_UNAVAILABLE /* a broker answers, but cannot work: link_reason says why */
} link_state;

link_state link_current_state(const broker_link *self);
/* Borrowed; "" unless a broker has given one. */
const char *link_reason(const broker_link *self);

/* Never blocks. Fails with no_broker when there is no session or the message cannot be queued,
 * which ends the session, and with invalid_request when it is too large. */
bool link_send(broker_link *self, const message *outgoing, failure *why);
