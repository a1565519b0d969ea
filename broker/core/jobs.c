#include "broker/core/tasks.h"

enum {
    JOBS_MAX = 5000,
    JOB_LIFETIME_MINUTES = 30,
    WAIT_FOR_LOST_WORKER = 10 * SECOND,
    /* A new broker has not heard from its workers yet. */
    WORKERS_REJOIN_WITHIN = 1500 * MS,
};

void job_free(job **self)
{
    if (!*self)
        return;
    message_destroy(&(*self)->body);
    json_decref((*self)->context);
    json_decref((*self)->source);
    free((*self)->tenant);
    free(*self);
    *self = NULL;
}

static json_t *no_worker_error(const task *waiting)
{
    const char *site = field_text(field(waiting->source, "options"), "site");
    bool needs_site = site && waiting->role == ROLE_EXECUTOR;
    return notice_new(KIND_OVERLOADED, "no %s worker%s%s is connected", role_name(waiting->role),
                      needs_site ? " of the site " : "", needs_site ? site : "");
}

static bool too_many_jobs(const broker *self)
{
    int count = 0;
    const assignment *each;
    TAILQ_FOREACH (each, &self->jobs, entry)
        count++;
    return count > JOBS_MAX;
}

void job_start(broker *self, role which, const char *tenant, job values)
{
    assignment *started = NEW(assignment);
    started->job = NEW(job);
    *started->job = values;
    started->job->source = json_incref(values.source);
    started->job->tenant = text_copy(tenant);
    started->task = (task){
        .role = which,
        .tenant = started->job->tenant,
        .source = values.source,
        .urgent = true,
        .ability = values.ability,
        .queued = self->now,
    };
    started->list = &self->jobs;
    TAILQ_INSERT_TAIL(&self->jobs, started, entry);
    bool has_worker = queue_can_serve(self->queue, &started->task);
    started->job->needs_worker_by =
        has_worker ? self->now + WAIT_FOR_LOST_WORKER : self->ready_since + WORKERS_REJOIN_WITHIN;
    if (self->now > started->job->needs_worker_by)
        assignment_fail(self, started, no_worker_error(&started->task));
    else if (too_many_jobs(self))
        assignment_fail(self, started,
                        notice_new(KIND_OVERLOADED, "too many such requests are waiting"));
    else
        queue_push(self->queue, &started->task);
}

void jobs_expire(broker *self)
{
    for (assignment *next = TAILQ_FIRST(&self->jobs); next;) {
        assignment *current = next;
        next = TAILQ_NEXT(current, entry);
        int64_t age = self->now - current->task.queued;
        if (age > SECOND * 60 * JOB_LIFETIME_MINUTES)
            assignment_fail(self, current,
                            notice_new(KIND_EXECUTION_TIMEOUT, "it was not done within %d minutes",
                                       JOB_LIFETIME_MINUTES));
        else if (current->task.lane && self->now > current->job->needs_worker_by &&
                 !queue_can_serve(self->queue, &current->task))
            assignment_fail(self, current, no_worker_error(&current->task));
    }
}

bool job_failed(broker *self, request *asker, const message *result)
{
    const json_t *error = field(result->head, "error");
    if (error && asker) {
        failure why;
        failure_from_json(&why, error);
        refuse_with(self, asker, &why);
    }
    return error != NULL;
}
