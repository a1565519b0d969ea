/* Why something went wrong: a kind for programs and a message for people. */
#pragma once
#include <jansson.h>
#include <stdbool.h>

#define KIND_INVALID_REQUEST "invalid_request"
#define KIND_INVALID_PLAN "invalid_plan"
#define KIND_INVALID_SQL "invalid_sql"
#define KIND_EXECUTION_TIMEOUT "execution_timeout"
#define KIND_EXECUTION_FAILED "execution_failed"
#define KIND_SANDBOX_FAILED "sandbox_failed"
#define KIND_REPAIR_FAILED "repair_failed"
#define KIND_PROVIDER_ERROR "provider_error"
#define KIND_BUDGET_EXCEEDED "budget_exceeded"
#define KIND_RATE_LIMITED "rate_limited"
#define KIND_QUOTA_EXCEEDED "quota_exceeded"
#define KIND_OVERLOADED "overloaded"
#define KIND_UNAUTHORIZED "unauthorized"
#define KIND_NOT_FOUND "not_found"
#define KIND_NEEDS_CLARIFICATION "needs_clarification"
#define KIND_UNANSWERABLE "unanswerable"
#define KIND_WORKER_LOST "worker_lost"
#define KIND_CANCELLED "cancelled"
/* Made on the client's side; no broker sends it. */
#define KIND_NO_BROKER "no_broker"

typedef struct {
    char kind[32];
    char message[2048];
    double retry_after_s; /* 0 when waiting does not help */
} failure;

/* Fills *self and returns false, for `return fail(...)`. The arguments may point into *self. */
__attribute__((format(printf, 3, 4))) bool fail(failure *self, const char *kind, const char *format,
                                                ...);
bool failure_is(const failure *self, const char *kind);

/* A new {"kind", "message", "retry_after_s"}. */
json_t *failure_to_json(const failure *self);
/* Reads that shape and returns false, like fail. */
bool failure_from_json(failure *self, const json_t *error);
/* A new {"kind", "message"}, for an error or a warning. */
__attribute__((format(printf, 2, 3))) json_t *notice_new(const char *kind, const char *format, ...);
