#include "broker/queue/errands.h"
#include "broker/base/names.h"
#include <stdlib.h>

enum {
    ERRANDS_MAX = 5000,
    LIFETIME_MINUTES = 30,
    WAIT_FOR_LOST_WORKER = 10 * SECOND,
    /* A new broker has not heard from its workers yet. */
    WORKERS_REJOIN_WITHIN = 1500 * MS,
};

typedef struct errand {
    errand_order order; /* first, so that its task can be cast back */
    errands *owner;
    TAILQ_ENTRY(errand) entry;
    int64_t needs_worker_by;
    char tenant[NAME_MAX_BYTES + 1];
    char source_id[SOURCE_ID_SIZE + 1];
    source_options options;
} errand;

struct errands {
    const broker_env *env;
    dispatcher *workers;
    TAILQ_HEAD(, errand) all;
    size_t count;
};

errands *errands_new(const broker_env *env, dispatcher *workers)
{
    errands *self = NEW(errands);
    self->env = env;
    self->workers = workers;
    TAILQ_INIT(&self->all);
    return self;
}

static void errand_free(errand *ended)
{
    dispatcher_withdraw(ended->owner->workers, &ended->order.task);
    TAILQ_REMOVE(&ended->owner->all, ended, entry);
    ended->owner->count--;
    json_decref(ended->order.fields);
    shape_release(&source_options_shape, &ended->options);
    free(ended);
}

void errands_destroy(errands **self)
{
    for (errand *first; (first = TAILQ_FIRST(&(*self)->all));) {
        if (first->order.abandon)
            first->order.abandon(first->order.state);
        errand_free(first);
    }
    free(*self);
    *self = NULL;
}

static message *describe(const task *self)
{
    message *body = message_with("task", json_copy(((const errand *)self)->order.fields));
    field_set_text(body->head, "name", "errand");
    return body;
}

static void finished(task *self, const message *result)
{
    errand_order order = ((errand *)self)->order;
    errand_free((errand *)self);
    const json_t *error = field(result->head, "error");
    failure why;
    if (error)
        failure_from_json(&why, error);
    if (order.finish)
        order.finish(order.state, result, error ? &why : NULL);
}

static void fail_for_no_worker(task *waiting)
{
    const char *site = waiting->role == ROLE_EXECUTOR ? waiting->options->site : NULL;
    const char *ability = waiting->needs_grants ? ABILITY_GRANTS : waiting->ability;
    failure why;
    fail(&why, KIND_OVERLOADED, "no %s worker%s%s%s%s is connected", role_name(waiting->role),
         site ? " of the site " : "", site ? site : "", ability ? " that knows " : "",
         ability ? ability : "");
    task_finish_with(waiting, &why);
}

static errand *errand_new(errands *self, const errand_order *order)
{
    static const task_handlers handlers = {.describe = describe, .finished = finished};
    errand *made = NEW(errand);
    made->order = *order;
    made->owner = self;
    TAILQ_INSERT_TAIL(&self->all, made, entry);
    self->count++;

    task *own = &made->order.task;
    SET_CHARS(made->tenant, own->tenant ? own->tenant : "");
    SET_CHARS(made->source_id, own->source_id ? own->source_id : "");
    if (own->options)
        shape_copy(&source_options_shape, &made->options, own->options);
    own->handlers = &handlers;
    own->tenant = made->tenant;
    own->source_id = made->source_id;
    own->options = &made->options;
    own->urgent = true;
    own->queued = self->env->now;
    return made;
}

void errand_start(errands *self, errand_order order)
{
    errand *started = errand_new(self, &order);
    task *own = &started->order.task;
    queue *lanes = dispatcher_queue(self->workers);
    started->needs_worker_by = queue_can_serve(lanes, own)
                                   ? self->env->now + WAIT_FOR_LOST_WORKER
                                   : dispatcher_opened_at(self->workers) + WORKERS_REJOIN_WITHIN;
    if (self->env->now > started->needs_worker_by) {
        fail_for_no_worker(own);
    } else if (self->count > ERRANDS_MAX) {
        failure why;
        fail(&why, KIND_OVERLOADED, "too many such requests are waiting");
        task_finish_with(own, &why);
    } else {
        queue_push(lanes, own);
    }
}

bool errands_have_planner(const errands *self, const char *ability)
{
    return queue_can_serve(dispatcher_queue(self->workers),
                           &(task){.role = ROLE_PLANNER, .ability = ability});
}

static void expire(errands *self, errand *tested)
{
    task *own = &tested->order.task;
    if (self->env->now - own->queued > SECOND * 60 * LIFETIME_MINUTES) {
        failure why;
        fail(&why, KIND_EXECUTION_TIMEOUT, "it was not done within %d minutes", LIFETIME_MINUTES);
        task_finish_with(own, &why);
    } else if (own->lane && self->env->now > tested->needs_worker_by &&
               !queue_can_serve(dispatcher_queue(self->workers), own)) {
        fail_for_no_worker(own);
    }
}

void errands_expire(errands *self)
{
    for (errand *next = TAILQ_FIRST(&self->all); next;) {
        errand *current = next;
        next = TAILQ_NEXT(current, entry);
        expire(self, current);
    }
}

void errands_refuse_waiting(errands *self, const char *reason)
{
    failure why;
    fail(&why, KIND_OVERLOADED, "%s", reason);
    for (errand *next = TAILQ_FIRST(&self->all); next;) {
        task *own = &next->order.task;
        next = TAILQ_NEXT(next, entry);
        if (!own->lease)
            task_finish_with(own, &why);
    }
}
