/* Errands: tasks that belong to no run. They are not stored, so a restart forgets them. */
#pragma once
#include "broker/queue/dispatcher.h"

typedef struct errands errands;

typedef struct {
    /* Its kind, role, ability and payer, and the tenant and source whose turn it uses. With no
     * tenant, it waits in a lane of its own and holds up no question. All is copied. */
    task task;
    json_t *fields; /* of its message; handed over */
    /* `finish` takes `state`; `error` is the result's, or NULL. If the broker ends first, `abandon`
     * takes it instead. Either may be NULL. */
    void (*finish)(void *state, const message *result, const failure *error);
    void *state;
    void (*abandon)(void *state);
} errand_order;

errands *errands_new(const broker_env *env, dispatcher *workers);
void errands_destroy(errands **self);

/* With no worker for it, it fails at once. */
void errand_start(errands *self, errand_order order);
/* Whether a planner with this ability is connected. */
bool errands_have_planner(const errands *self, const char *ability);
void errands_expire(errands *self);
/* Fails those that no worker has taken, so that nobody waits in silence while no task starts. */
void errands_refuse_waiting(errands *self, const char *reason);
