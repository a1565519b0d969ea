/* The planner's record of a task: its input, its fiber, what it has spent, and its calls to the
 * broker. */
#pragma once
#include "planner/fiber.h"
#include "planner/input.h"
#include "proto/catalog.h"
#include "proto/notes.h"
#include "proto/worker.h"

typedef struct job job;

/* Does a task's work and fills in the head of its `done`. On false, the job's `why` is the error.
 */
typedef bool job_body(job *self, json_t *result);

typedef struct {
    const char *name;
    job_body *body;
    bool needs_source;
} job_kind;

struct job {
    task *task;
    task_input input;
    const dialect *language;
    privacy_level privacy; /* the source's; with none, the strictest */
    model_usage spent;
    json_t *spent_by_model; /* a model_usage under each name */
    failure why;
    json_t *trace;
    bytes *part; /* of its `done`, or NULL */
    const job_kind *kind;
    fiber *fiber;
};

/* Runs the kind's body in a fiber, and ends the task when it returns. */
void job_start(task *started, const job_kind *kind);
void job_cancel(task *cancelled);
size_t jobs_unfinished(void);

/* Sets `why` for a wait that was cut short by a cancellation, and returns false. */
bool job_fail_cancelled(job *self);

/* Hands over a call and waits for the reply, which the caller destroys. NULL sets `why`. */
message *job_call(job *self, message **request);
/* These fetch and decode a source's document, which the caller releases. False sets `why`. */
bool job_catalog(job *self, const source_info *source, source_catalog *out);
bool job_catalog_with_names(job *self, const source_info *source, source_catalog *out);
/* Without the notes whose SQL reads anything that the source hides. */
bool job_notes(job *self, const source_info *source, source_notes *out);

/* Counts one call of a model. */
void job_spend(job *self, const char *model_name, int64_t input_tokens, int64_t output_tokens);

/* Adds an entry to the trace for a stage that ends now. The result is borrowed. */
json_t *job_add_stage(job *self, const char *name, int64_t started_us);
