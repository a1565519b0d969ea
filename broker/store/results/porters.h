/* Threads that carry out the batches of the result store, so that the broker's loop never waits for
 * a disk or for S3. A failure ends only its own operation. */
#pragma once
#include "broker/store/batch.h"
#include "common/failure.h"

typedef struct porters porters;

/* With a NULL location, every operation fails. */
porters *porters_new(const char *location, failure *why);
/* Waits for the operations that have begun. */
void porters_destroy(porters **self);

/* Borrows the batch until porters_finish is true, or porters_abandon. */
void porters_begin(porters *self, store_batch *batch);
/* Readable when the batch may be done. */
int porters_fd(const porters *self);
/* True when it is, with its findings and errors filled in. */
bool porters_finish(porters *self);
/* Accepts that there is no batch. What has begun may still happen. */
void porters_abandon(porters *self);
