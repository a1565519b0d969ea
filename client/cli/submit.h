/* Reading what a run is made from, for the commands that keep it for later too. Each result is new,
 * and NULL on failure. */
#pragma once
#include "client/cli/invocation.h"

/* The text itself, or standard input for "-". */
json_t *read_text_argument(const char *given, const char *kind_of_failure, failure *why);
json_t *read_plan(const char *path, failure *why);
/* An object of each --set NAME=VALUE, with the values as text. */
json_t *read_assignments(invocation *call);
