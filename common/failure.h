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
#define KIND_SOURCE_UNAVAILABLE "source_unavailable"
#define KIND_CANCELLED "cancelled"
/* Made on the client's side; no broker sends it. */
#define KIND_NO_BROKER "no_broker"

/* What lies behind a kind, so that no program has to read a message. */
typedef enum {
    CAUSE_NONE, /* not known, as from an older worker */
    CAUSE_SYNTAX,
    CAUSE_UNKNOWN_TABLE,
    CAUSE_UNKNOWN_COLUMN,
    CAUSE_UNKNOWN_FUNCTION,
    CAUSE_AMBIGUOUS_NAME,
    CAUSE_NOT_ALLOWED, /* the guard refused it */
    CAUSE_GROUPING,    /* an aggregate or GROUP BY is misused */
    CAUSE_TYPE_MISMATCH,
    CAUSE_INVALID_VALUE, /* such as text that is no number, or malformed JSON */
    CAUSE_DIVISION_BY_ZERO,
    CAUSE_OUT_OF_RANGE,
    CAUSE_TOO_MANY_ROWS,  /* from a subquery that may give one */
    CAUSE_PERMISSION,     /* the database refused it */
    CAUSE_AUTHENTICATION, /* a password or token is wrong or missing */
    CAUSE_TOO_LARGE,
    CAUSE_LOCKED,
    CAUSE_BUSY,          /* the server asks for fewer requests */
    CAUSE_UNREACHABLE,   /* another executor may reach the source */
    CAUSE_UNKNOWN_FIELD, /* of a message */
    CAUSE_INVALID_FIELD,
    CAUSE_INTERRUPTED, /* the process that did the work was killed */
} failure_cause;

typedef struct {
    char kind[32];
    char message[2048];
    failure_cause cause;
    /* The table, column, function or field concerned, or "". For a query it is always a piece of
     * the query's own text, so it tells its author nothing of the data or of what is hidden. */
    char name[256];
    bool has_offset;
    size_t offset;        /* in bytes, from the start of the query */
    double retry_after_s; /* 0 when no particular wait is known to help */
} failure;

/* Fills *self and returns false, for `return fail(...)`. The arguments may point into *self. */
__attribute__((format(printf, 3, 4))) bool fail(failure *self, const char *kind, const char *format,
                                                ...);
bool failure_is(const failure *self, const char *kind);
/* These add to a failure that `fail` has filled, and return false too. `name` may be NULL, and one
 * that does not fit is left out. */
bool failure_explain(failure *self, failure_cause cause, const char *name);
bool failure_locate(failure *self, size_t offset);
/* Like fail, but keeps all else that is known. */
__attribute__((format(printf, 3, 4))) bool failure_reword(failure *self, const char *kind,
                                                          const char *format, ...);
/* Whether the same work may succeed later, unchanged. */
bool failure_waiting_helps(const failure *self);
/* Whether the source was out of reach, or turned the work away for now. */
bool failure_is_outage(const failure *self);
/* As on the wire, such as "unknown_table". */
const char *failure_cause_name(failure_cause cause);
/* The caller frees the result, which is NULL for NULL. */
failure *failure_copy(const failure *self);

/* A new {"kind", "message"}, with whichever of "cause", "name", "offset" and "retry_after_s" are
 * known. */
json_t *failure_to_json(const failure *self);
/* Reads that shape and returns false, like fail. */
bool failure_from_json(failure *self, const json_t *error);
/* A new {"kind", "message"}, for an error or a warning. */
__attribute__((format(printf, 2, 3))) json_t *notice_new(const char *kind, const char *format, ...);
