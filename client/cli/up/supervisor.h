/* Keeps a lineup running, and stops it in order. */
#pragma once
#include "client/cli/up/lineup.h"

/* Takes over SIGCHLD and the signals that ask for a stop. Call it before any thread exists. */
void supervisor_take_signals(void);
/* Starts what is due, waits up to timeout_ms for something to happen, and notes what has ended.
 * False once a signal has asked for a stop. */
bool supervisor_step(lineup *system, int timeout_ms);
/* Returns when every process has gone. Ctrl-C cuts the drain short. */
void supervisor_stop(lineup *system);
