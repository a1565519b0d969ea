/* The broker's socket: whole messages in and out, from and to peers. */
#pragma once
#include "broker/base/peer.h"
#include "broker/server/gate.h"
#include "common/digest.h"
#include "proto/message.h"

typedef struct router router;

/* Listens on the home's Unix socket, and on the `listen` setting if there is one. */
router *router_new(failure *why);
void router_destroy(router **self);

void *router_socket(const router *self);
/* NULL without TCP. */
gate *router_gate(const router *self);

typedef struct {
    peer from;
    const char *granted_role; /* NULL for a local peer */
    message *content;         /* NULL for a chunk, or for frames that were dropped */
} arrival;

typedef bool worker_test(void *context, const peer *who);

/* False when nothing is waiting. The caller destroys the content. Only workers may send a large
 * body. */
bool router_receive(router *self, worker_test *is_worker, void *context, arrival *out);
/* False when the peer is gone. */
bool router_send(router *self, const peer *to, const message *outgoing);

/* Changes when the peer has reconnected or a message to it was dropped, and with `epoch`. */
digest router_session(const router *self, const peer *who, const char *epoch);
/* Call it about once a second. */
void router_tidy(router *self);
