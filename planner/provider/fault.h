/* Why a model call failed, in classes that decide what to do next. */
#pragma once
#include "planner/provider/http.h"
#include "planner/provider/models.h"

typedef enum {
    FAULT_NONE,
    FAULT_UNREACHABLE,
    FAULT_LOADING,
    FAULT_RATE_LIMITED,
    FAULT_SERVER,
    FAULT_TIMEOUT,
    FAULT_AUTHENTICATION,
    FAULT_FORBIDDEN, /* the key may be good, yet it is not allowed this */
    FAULT_QUOTA,
    FAULT_NOT_FOUND,
    FAULT_OVERFLOW,
    FAULT_THINKING, /* it left no room for the answer */
    FAULT_REFUSED,
    FAULT_BAD_REQUEST,
    FAULT_BAD_REPLY,
    FAULT_STOPPED, /* by askq itself: a cancellation or a budget */
} fault_class;

typedef struct {
    fault_class class;
    int64_t retry_after_ms;
    char detail[600]; /* the server's own words */
} fault;

/* Fills *self and returns false. */
__attribute__((format(printf, 3, 4))) bool fault_set(fault *self, fault_class class,
                                                     const char *format, ...);
/* Finds the fault in a response whose JSON, if it has any, is `body`. False when there is one. */
bool fault_check_response(fault *self, const response *answer, const json_t *body);

const char *fault_name(fault_class class);
/* Appends a sentence for the user, without the model's key. */
void fault_describe(buffer *out, const fault *self, const model *target);
