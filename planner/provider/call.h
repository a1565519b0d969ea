/* One request to one model, with the broker's leave, and retried while that may help. */
#pragma once
#include "planner/job.h"
#include "planner/provider/fault.h"

typedef struct {
    model *target;
    const char *path;
    const buffer *body;
    int64_t tokens;        /* the most that it can cost */
    int64_t prompt_tokens; /* what it costs even if it is abandoned */
    bool is_probe;         /* one quick try, outside any budget */
    bool is_patient;       /* though a probe, it may take as long as any call */
    /* Takes what it needs from a reply, whose `body` is NULL unless it is JSON, or sets a fault. */
    bool (*read)(void *reader, const json_t *body, const buffer *text, fault *problem);
    void *reader;
} model_call;

/* Sends one bare request with the model's key, as http_send does. */
void model_send(const model *target, const char *url, const buffer *body, int64_t limit_ms,
                response *answer);

/* False sets *problem, and for FAULT_STOPPED the job's `why` too. */
bool model_call_run(job *asker, const model_call *call, fault *problem);
