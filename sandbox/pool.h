/* The warm pool: keeps jailed spares ready, and watches over those at work. */
#pragma once
#include "sandbox/inmate.h"

typedef struct pool pool;

/* NULL when this machine cannot give the isolation. */
pool *pool_new(zloop_t *loop, failure *why);
/* Kills every jail, without calling the handlers of unfinished jobs. */
void pool_destroy(pool **self);

/* A spare, to be given its job at once. It is borrowed until that job's handler returns. */
inmate *pool_take(pool *self, failure *why);
