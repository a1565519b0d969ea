/* Runs the user's program in place of a model server. */
#pragma once
#include "planner/provider/http.h"

/* Gives `input` to the shell command and waits in the calling fiber. Exit status 0 is an answer
 * with status 200; 75 (EX_TEMPFAIL) asks for a retry. */
void command_run(const char *command, const buffer *input, int64_t timeout_ms, response *out);
