/* Waiting for a run, with a live line in a terminal. */
#pragma once
#include "client/cli/invocation.h"

/* Sends a `submit` or a `wait` with `fields`, which it takes, and returns the finished run's reply,
 * or NULL when it was refused. Ctrl-C cancels a run that this call submitted. */
message *await_run(invocation *call, const char *type, json_t *fields);
/* The same, and shows the run. A person gets its rows without waiting for the caption. */
bool await_and_show_run(invocation *call, const char *type, json_t *fields);
