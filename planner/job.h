/* One task in progress: its fiber, what it has spent, and its calls to the broker. */
#pragma once
#include "planner/fiber.h"
#include "planner/privacy.h"
#include "proto/worker.h"

typedef struct job job;

/* Does a task's work and fills in the head of its `done`. On false, the job's `why` is the error.
 */
typedef bool job_body(job *self, json_t *result);

struct job {
    task *task;
    const json_t *fields;
    const json_t *source; /* NULL for a probe */
    privacy privacy;
    bool keeps_prompts;
    int64_t model_calls;
    int64_t input_tokens;
    int64_t output_tokens;
    failure why;
    json_t *trace;
    job_body *body;
    fiber *fiber;
};

/* Runs `body` in a fiber, and ends the task when it returns. */
void job_start(task *started, job_body *body);
void job_cancel(task *cancelled);
size_t jobs_unfinished(void);

/* Sets `why` for a wait that was cut short by a cancellation, and returns false. */
bool job_fail_cancelled(job *self);

/* Hands over a call and waits for the reply, which the caller destroys. NULL sets `why`. */
message *job_call(job *self, message **request);
/* A new reference to the "catalog" or "notes" of a source. NULL sets `why`. */
json_t *job_document(job *self, const json_t *source, const char *which);

/* Adds an entry to the trace for a stage that ends now. The result is borrowed. */
json_t *job_add_stage(job *self, const char *name, int64_t started_us);
