/* A run's pictures and files, on the user's disk. */
#pragma once
#include "client/cli/invocation.h"
#include "proto/table.h"

/* Writes an artifact to `path`, or to standard output for "-". */
bool figures_fetch(invocation *call, const char *run_id, const char *name, const char *path);
/* Saves every artifact in the home and says where. A failure is only a warning. */
void figures_keep(invocation *call, const json_t *run);
/* Removes what figures_keep saved. */
void figures_discard(const char *run_id);

/* Fails as wrong usage when --chart cannot work, so that nothing is run in vain. */
bool figures_check_chart(invocation *call);
/* Writes the file that --chart names. It reports its own failure and sets the exit status.
 * `rows` is NULL for a run with no answer. */
void figures_save_chart(invocation *call, const json_t *run, const table *rows);
