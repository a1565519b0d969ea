/* Suspended connections. libmicrohttpd does not watch them, so this notices a client that leaves.
 */
#pragma once
#include <microhttpd.h>
#include <stdbool.h>
#include <sys/queue.h>

typedef struct waiting_room waiting_room;

/* A connection's place. Its holder fills in the first two fields. */
typedef struct waiting_place {
    struct MHD_Connection *connection;
    void *holder;
    bool taken;
    bool deserted; /* the client has gone */
    TAILQ_ENTRY(waiting_place) others;
} waiting_place;

waiting_room *waiting_room_new(void);
/* The room must be empty. */
void waiting_room_destroy(waiting_room **self);

/* Suspends the connection, which only a libmicrohttpd callback may do. */
void waiting_room_enter(waiting_room *self, waiting_place *place);
/* Resumes the connection, if it was suspended. */
void waiting_room_leave(waiting_room *self, waiting_place *place);
size_t waiting_room_count(const waiting_room *self);
/* `visit` may make the place that it is given leave. */
void waiting_room_visit(waiting_room *self, void (*visit)(void *holder));

/* Readable when a client has left. */
int waiting_room_fd(const waiting_room *self);
/* Marks such places as deserted, and resumes them. */
void waiting_room_sweep(waiting_room *self);

int http_connection_fd(struct MHD_Connection *connection);
