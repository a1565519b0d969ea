/* A request's `params`: values that a driver binds where a query says :name. */
#pragma once
#include "proto/shape.h"

enum { PARAMS_MAX = 64, PARAM_NAME_MAX_BYTES = 63, PARAM_LIST_MAX = 1000 };

/* A letter or _, and then those or digits. */
bool param_name_check(const char *name, failure *why);
/* Each value is null, a boolean, a number, text, {"date": "2024-01-31"}, or a list of those. */
bool params_check(const json_t *params, failure *why);
/* Whether :name stands anywhere in the text, even in quotes or a comment. */
bool param_is_mentioned(const char *query, const char *name);
/* Whether a colon after this character is a query's own, as in x::date and a[1:n]. */
bool param_cannot_follow(char before);
/* Whether it is a day of the calendar, written as 2024-01-31. */
bool param_is_date(const char *text);

typedef enum {
    BOUND_NULL,
    BOUND_BOOLEAN,
    BOUND_INTEGER,
    BOUND_DECIMAL,
    BOUND_TEXT,
    BOUND_DATE
} bound_type;

typedef struct {
    bound_type type;
    char *text;      /* any value but a null, as a literal spells it, without quotes */
    int64_t integer; /* also a boolean, as 0 or 1 */
} bound_value;

/* One for each mark in a query's text. Start from {0}. */
typedef LIST_OF(bound_value) bound_values;

/* `value` has passed params_check, and is no list. */
void bound_values_add(bound_values *self, const json_t *value);
void bound_values_release(bound_values *self);
