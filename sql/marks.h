/* Puts a driver's own marks where a query says :name. No value ever enters the text. */
#pragma once
#include "proto/params.h"
#include "sql/tokens.h"

typedef enum {
    MARKS_NONE,     /* the driver cannot bind */
    MARKS_DOLLAR,   /* $1, which may be used again */
    MARKS_NUMBERED, /* ?1, likewise */
    MARKS_PLAIN,    /* ?, with a value for each */
} mark_style;

typedef struct {
    sql_span written, marked;
} mark_place;

typedef struct {
    char *text;
    bound_values values;
    LIST_OF(mark_place) places;
} marked_query;

/* `params` have passed params_check. Failures are invalid_sql. Release *out either way. */
bool sql_mark(const char *query, const sql_dialect *language, mark_style style,
              const json_t *params, marked_query *out, failure *why);
/* Where a byte of the marked text came from. */
size_t marked_query_origin(const marked_query *self, size_t offset);
void marked_query_release(marked_query *self);
#define AUTO_MARKED __attribute__((cleanup(marked_query_release)))

/* Whether it is the colon of a :name. */
bool sql_token_starts_param(const sql_token *colon);
