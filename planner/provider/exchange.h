/* One chat with one model: its request is sent, and its reply read and judged. */
#pragma once
#include "planner/job.h"
#include "planner/provider/fault.h"

typedef struct {
    job *asker;
    model *target;
    bool is_probe;
    bool is_patient;
    chat_request request; /* as it is sent */
    chat_reply *reply;
    bool is_cache_hit;
    bool stopped_in_thought; /* the request's `stop` ended the reply before its answer began */
} exchange;

/* Takes the reply from the cache, or else from the model. */
bool exchange_send(exchange *self, fault *problem);
