/* Waiting for a run, with a live line in a terminal. */
#pragma once
#include "client/cli/invocation.h"

/* Who wants a run's rows while its caption is still to come. It gets the reply to a `get`. */
typedef struct {
    void (*show)(const message *reply, void *context);
    void *context;
} early_rows;

/* Sends a `submit` or a `wait` with `fields`, which it takes, and returns the finished run's reply,
 * or NULL when it was refused. Ctrl-C cancels a run that this call submitted. `early` may be NULL.
 */
message *await_run(invocation *call, const char *type, json_t *fields, const early_rows *early);
