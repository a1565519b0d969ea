/* What a run does next. */
#pragma once
#include "broker/runs/logic/run.h"

/* The one place where that is decided. It adds the steps that are needed and makes ready those
 * that can start, or else sets `finished`. */
void run_advance(run *self, int64_t now);

/* Advance the run after each of these. */

/* Ends all unfinished work with this error. A run that only lacks its caption keeps its answer. */
void run_stop(run *self, const failure *why);
/* Reopens a finished run at the steps that were lost with their workers. */
void run_reopen(run *self);
/* After a restart: nothing runs, and the results that were too large to store are gone. */
void run_recover(run *self);
