/* A reason to think that an answer which ran is not what was asked. docs/trust.md lists them. */
#pragma once
#include "proto/shape.h"

typedef enum {
    DOUBT_OTHER, /* from a newer worker */
    DOUBT_FAN_OUT,
    DOUBT_JOIN_WITHOUT_KEY,
    DOUBT_INTEGER_DIVISION,
    DOUBT_DATE_FORMAT,
    DOUBT_NULL_ORDER,
    DOUBT_CASE_FOLDING,
    DOUBT_NO_SUCH_VALUE,
    DOUBT_NOTHING_AGGREGATED,
    DOUBT_FILTER_IGNORED,
    DOUBT_ROW_SECURITY,
    DOUBT_NO_TABLE_READ,
    DOUBT_PART_DROPPED,
} doubt_cause;

extern const char *const doubt_cause_names[];

typedef struct {
    doubt_cause cause;
    char *message;  /* made of names and the query's own words, so any model may read it */
    char *evidence; /* a further sentence that quotes the catalog's samples, or NULL */
} doubt;

typedef LIST_OF(doubt) doubt_list;

extern const shape doubt_shape;
/* A planner and the broker can each find this one. */
extern const doubt doubt_of_dropped_python;

/* Appends a doubt with no evidence. The result is borrowed. */
__attribute__((format(printf, 3, 4))) doubt *doubt_add(doubt_list *self, doubt_cause cause,
                                                       const char *format, ...);
/* Appends a copy. */
void doubt_list_add(doubt_list *self, const doubt *added);
void doubt_list_release(doubt_list *self);
#define AUTO_DOUBTS __attribute__((cleanup(doubt_list_release)))

/* Whether it points to a mistake in the plan, which a model could put right. */
bool doubt_is_repairable(const doubt *self);
/* A new warning of the kind `doubt`. */
json_t *doubt_to_warning(const doubt *self);
