/* What a worker may announce in its heartbeat. A worker ignores fields that it does not know, so a
 * task that depends on a newer field or kind names an ability, and goes only to those that have it.
 */
#pragma once

/* A planner that takes `trace` tasks. It says so with the heartbeat's flag `traces`. */
#define ABILITY_TRACES "traces"
/* A planner that takes `warm` tasks. */
#define ABILITY_WARM "warm"
/* A sandbox that gives Python times in a task's `timezone`, and reads a table's `meanings`. */
#define ABILITY_LOCAL_VALUES "local_values"
/* A planner that shows a model what its probes found. */
#define ABILITY_PROBES "probes"
/* A planner that shows a model a task's `others`. */
#define ABILITY_OTHERS "others"
/* An executor that enforces a source's `grants` and tells the database of a task's `asker`, or a
 * planner that takes `sift` tasks. */
#define ABILITY_GRANTS "grants"
/* An executor that binds a task's `params`. */
#define ABILITY_PARAMS "params"

/* An executor also announces, by their names, the dialects that lack `needs_no_ability`. */
