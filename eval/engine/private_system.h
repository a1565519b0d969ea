/* An askq with no model, in a temporary home, that lasts no longer than this process. */
#pragma once
#include "client/connection.h"

typedef struct private_system private_system;

/* Returns once it is ready. NULL on failure. */
private_system *private_system_start(bool with_sandbox, failure *why);
/* The owner's connection, which the caller destroys. */
connection *private_system_connect(const private_system *self, failure *why);
/* Stops it and removes its home. */
void private_system_destroy(private_system **self);
