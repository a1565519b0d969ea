/* Messages as frames on a ZeroMQ socket. Nothing here blocks. */
#pragma once
#include "proto/assembler.h"
#include <zmq.h>

typedef enum {
    WIRE_SENT,
    WIRE_TOO_LARGE, /* nothing was sent, and `why` names the limit */
    WIRE_FULL,      /* the peer is not reading, or a DEALER has no connection */
    WIRE_NO_PEER,   /* a ROUTER does not know the route */
} wire_result;

typedef struct {
    const void *data; /* NULL on a DEALER */
    size_t size;
} wire_route;

wire_result wire_send(void *socket, wire_route route, const message *outgoing,
                      size_t body_max_bytes, failure *why);

enum { WIRE_FRAMES_MAX = 3 };

/* One ZeroMQ message. `count` may be larger than the frames that were kept. */
typedef struct {
    zmq_msg_t frames[WIRE_FRAMES_MAX];
    size_t count;
} wire_frames;

/* False when nothing is waiting. After true, call wire_frames_close. */
bool wire_receive(void *socket, wire_frames *out);
void wire_frames_close(wire_frames *self);
/* The head and chunk that start at frame `first`. False unless there are one or two from there. */
bool wire_frames_pair(wire_frames *self, size_t first, frame_pair *out);

/* Makes a context's first socket, which starts its I/O thread. */
void *wire_first_socket(void *context, int type);
void wire_set_option(void *socket, int option, int value);
