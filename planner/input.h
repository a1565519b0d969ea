/* The fields of a task, decoded. docs/protocol.md says which kind of task has which. */
#pragma once
#include "planner/plan_text.h"
#include "proto/request.h"
#include "proto/source.h"
#include "proto/step.h"

/* A run that the question follows. */
typedef struct {
    char *question; /* "" for a query or a plan */
    written_plan *plan;
    json_t *params; /* the values of that plan's :names, or NULL */
    failure *error;
    table_preview *preview; /* of its answer */
} earlier_turn;

typedef struct {
    int64_t python_blocks;
} plan_limits;

/* What a task leaves out is NULL, unless it says otherwise here. */
typedef struct {
    source_info *source; /* in it and in each sibling, an id or version that is absent is "" */
    LIST_OF(source_info) siblings;
    LIST_OF(source_info) others; /* that the plan may read too */
    source_info *whole;          /* whose notes are sifted for `source` */
    task_asker *asker;
    char *question; /* "" when absent */
    char *evidence;
    run_mode mode;
    json_t *options; /* for plan_options_read, since only some tasks refuse a wrong one */
    int64_t candidate;
    int64_t candidates;
    LIST_OF(earlier_turn) history; /* the oldest first */
    repair_brief *repair;
    written_plan *failed_plan; /* the repair's */
    plan_limits limits;
    LIST_OF(probe_finding) findings;
    int64_t probes_left; /* rounds */

    written_plan *plan; /* whose answer is reviewed */
    int64_t tables_max; /* to describe */
    char *tenant;       /* these two are to be traced */
    json_t *record;
} task_input;

/* It cannot fail: a field of the wrong type counts as absent. */
void task_input_decode(const json_t *fields, task_input *out);
/* Makes a repair a first plan. */
void task_input_forget_repair(task_input *self);
void task_input_release(task_input *self);
