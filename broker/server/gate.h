/* Admits TCP peers by their CURVE keys. The folder holds broker.json, the broker's own key pair,
 * and a NAME.peer.json with the role and public key of each peer. */
#pragma once
#include "common/failure.h"

typedef struct gate gate;

/* Makes `router` a CURVE server for the endpoints that it binds from now on. */
gate *gate_new(void *context, void *router, const char *folder, failure *why);
void gate_destroy(gate **self);

/* To poll; when it is readable, call gate_answer. */
void *gate_socket(const gate *self);
void gate_answer(gate *self);
/* Reads the folder again, so that a removed key stops working on a standing connection too. */
void gate_reload(gate *self);
/* The role of the key that a message's User-Id names, borrowed; NULL if it is no longer admitted.
 */
const char *gate_role(const gate *self, const char *user_id);
