/* Many requests through the broker's queue, some at a time, with a progress bar. */
#pragma once
#include "client/connection.h"

/* Takes in the reply to request `index`, which may be a refusal. False stops the pipeline. */
typedef bool pipeline_handler(void *context, size_t index, const message *reply, failure *why);
/* Sees a request's first reply before the handler. True drops it, and sends the request once more,
 * as it then is. */
typedef bool pipeline_retry(void *context, size_t index, const message *reply);

typedef struct {
    const char *label; /* for the progress bar; NULL shows none */
    const char *type;
    const json_t *requests; /* the fields of each */
    size_t window;
    pipeline_handler *handler; /* may be NULL */
    void *context;
    pipeline_retry *retry; /* may be NULL */
} pipeline;

/* Sends in order, and waits out a rate limit or an overload. It fails when the broker is gone, when
 * the key or its quota is refused, and at SIGINT or SIGTERM. */
bool pipeline_run(const pipeline *work, connection *broker, failure *why);
