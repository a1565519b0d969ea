/* A run on standard output: for a person, as JSON or as CSV. */
#pragma once
#include "client/cli/invocation.h"

/* Shows the reply's run as the flags ask, and sets the exit status from it. */
bool show_run(invocation *call, const message *reply);
/* Waits for a run as await_run does, and shows it. A person gets its rows without waiting for the
 * caption. */
bool await_and_show_run(invocation *call, const char *type, json_t *fields);
/* Adds to a request for a run how its rows are wanted: in groups, unless a chart needs them whole,
 * and only those that --offset and --limit choose. */
void ask_for_groups(const invocation *call, json_t *fields);
