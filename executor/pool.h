/* The executor's slots, each of which sees one task through: it finds the task a reader, and kills
 * a reader that overstays. Passwords are opened and sealed here alone. */
#pragma once
#include "executor/fernet.h"
#include "executor/reader/nursery.h"
#include "proto/worker.h"

typedef struct pool pool;

/* Borrows its arguments. Readers start when they are first needed. */
pool *pool_new(zloop_t *loop, nursery *forker, const fernet *keys, size_t slot_count);
void pool_destroy(pool **self);

/* A worker_role's `start` and `cancel`, with the pool as context. */
void pool_start_task(task *started, void *context);
void pool_cancel_task(task *cancelled, void *context);
