/* A worker's unanswered calls to the broker, and the documents that it has fetched. */
#pragma once
#include "proto/link.h"
#include "proto/worker.h"

typedef struct worker_calls worker_calls;

/* Borrows the link. */
worker_calls *calls_new(broker_link *link);
void calls_destroy(worker_calls **self);

/* As task_call and task_fetch_document. */
void calls_start(worker_calls *self, task *caller, message **request, task_reply_handler *handler,
                 void *argument);
void calls_fetch_document(worker_calls *self, task *caller, const json_t *source, const char *which,
                          task_document_handler *handler, void *argument);

/* Runs the handlers that wait for this reply. */
void calls_answer(worker_calls *self, const message *reply);
/* For a new session. */
void calls_send_again(worker_calls *self);
/* None of the task's handlers will run. */
void calls_forget(worker_calls *self, const task *caller);
