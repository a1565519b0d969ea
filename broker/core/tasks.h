/* Tasks: a run's wanted work items, and jobs, which belong to no run and are not stored. */
#pragma once
#include "broker/core/active.h"

enum { LOSSES_BEFORE_ISOLATION = 2, ATTEMPTS_MAX = 3 };

/* `result` is a worker's `done`, or one that the broker made for a failure. */
typedef void job_handler(broker *self, request *asker, const json_t *context,
                         const message *result);

typedef struct {
    message *body;  /* all but its name and lease */
    request *asker; /* NULL for the broker's own work */
    job_handler *finish;
    json_t *context;
    json_t *source;
    const char *ability;
    char *tenant;
    int losses;
    int64_t needs_worker_by;
} job;

struct assignment {
    task task; /* first, so that the queue's tasks can be cast back */
    active_run *run;
    size_t candidate;
    size_t item;
    json_t *storing; /* a result that waits for its large parts to be stored */
    job *job;
    assignment_list *list; /* jobs, parked or NULL */
    TAILQ_ENTRY(assignment) entry;
};

/* tasks.c */

void tasks_start_wanted(broker *self, active_run *active);
void tasks_drop_unwanted(broker *self, active_run *active);
void tasks_drop_all(broker *self, active_run *active);
/* The role that one of the run's tasks waits for in vain, or NULL. */
const char *tasks_missing_role(broker *self, const active_run *active);
bool tasks_wait_for_provider(const broker *self, const active_run *active);
void tasks_dispatch(broker *self);

/* Frees it, and tells its worker to stop. */
void assignment_drop(broker *self, assignment *dropped);
/* For one that has no lease. `lost` makes it cost an attempt. */
void assignment_retry(broker *self, assignment *retried, bool lost);
/* Passes a result to the run or the job, and frees the assignment, now or later. */
void assignment_finish(broker *self, assignment *finished, const message *result);
void assignment_fail(broker *self, assignment *failed, json_t *error);
/* Notes that a worker now has it. */
void assignment_mark_running(broker *self, assignment *started);
const char *assignment_kind(const assignment *self);
work *assignment_work(const assignment *self);
/* A name that means the same work to a later broker. */
short_text assignment_name(const assignment *self);
assignment *assignment_named(broker *self, const char *name);
void send_cancel(broker *self, const lease *held);

/* task_messages.c */

/* A new `task` message, without its name and lease. */
message *task_message(broker *self, const assignment *sent);
/* Whether the step is a query that a Python block reads. */
bool assignment_feeds_python(const assignment *self);

/* results.c */

void results_accept(broker *self, assignment *finished, const message *result);

/* jobs.c */

/* Takes the job's body and context, and shares its source. With no worker for it, it fails at once.
 */
void job_start(broker *self, role which, const char *tenant, job values);
void job_free(job **self);
void jobs_expire(broker *self);
/* A job_handler's usual first step: refuses the request if the result is an error. */
bool job_failed(broker *self, request *asker, const message *result);

/* errands.c */

void errand_export_trace(broker *self, const active_run *active);
/* Lets a planner get ready for the first question about a new source. */
void errand_warm(broker *self, json_t *source);

/* workers.c */

worker *worker_at(broker *self, const peer *who);
/* The lease that a worker's call names, or NULL. */
lease *caller_lease(broker *self, const request *asked);
void worker_on_heartbeat(broker *self, const peer *from, const char *granted_role,
                         json_t *heartbeat);
void worker_on_done(broker *self, const peer *from, const message *result);
void worker_on_goodbye(broker *self, const peer *from);
/* Sends to a worker, and notes when its connection is gone. */
void worker_send(broker *self, worker *to, const message *outgoing);
void workers_pulse(broker *self);
void workers_expire(broker *self);
void workers_forgive_silence(broker *self);
