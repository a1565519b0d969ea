/* Leave to call a model. Tokens are charged when they are reserved, and the difference is given
 * back when the task reports. A task that never reports stays charged, so nothing is overspent. */
#pragma once
#include "broker/accounts/accounts.h"
#include "broker/queue/dispatcher.h"

typedef struct permits permits;

permits *permits_new(const broker_env *env, accounts *payers, dispatcher *workers);
void permits_destroy(permits **self);

/* Answers the permits whose turn has come. */
void permits_on_tick(permits *self);
/* Replaces the lease's reservation with what a planner's `done` says that it spent. */
void permits_settle(permits *self, lease *held, const message *result);

typedef void permits_handler(permits *self, call *asked);
permits_handler on_permit, on_backoff;
