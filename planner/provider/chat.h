/* Asks a model: from the cache if possible, and down the fallback list if need be. */
#pragma once
#include "planner/job.h"
#include "planner/provider/fault.h"

typedef struct {
    const char *stage; /* its name in the trace */
    model *first;
    chat_request request; /* max_tokens 0 takes the model's own */
    bool is_probe;        /* one quick try, with no cache or fallback */
    bool is_patient;      /* though a probe, it may take as long as any call */
} chat;

/* Start from {0}. */
typedef struct {
    chat_reply reply;
    fault_class fault; /* the last model's, or an overflow if any model had one */
    json_t *stage;     /* the last entry added to the job's trace; borrowed */
} chat_outcome;

/* False sets the job's `why`. A reply that was cut off is a success, unless it was spent on
 * thinking: see its `finish`. */
bool chat_ask(job *asker, const chat *question, chat_outcome *outcome);
void chat_outcome_release(chat_outcome *self);

#define AUTO_OUTCOME __attribute__((cleanup(chat_outcome_release)))
