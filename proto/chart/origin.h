/* What a query says about its result's columns, which their names and values may not. */
#pragma once
#include "proto/shape.h"
#include <stdlib.h>

typedef enum {
    ORIGIN_UNKNOWN,
    ORIGIN_KEY,    /* a primary or foreign key, or a row's number */
    ORIGIN_AMOUNT, /* a count, a sum, an average or the like */
    ORIGIN_PERIOD, /* a part of a date */
} origin_kind;

typedef struct {
    origin_kind kind;
    const char *stored_name; /* of the table's column that it shows, or NULL. Borrowed */
} column_origin;

typedef struct {
    LIST_OF(column_origin) columns; /* empty when the query was not understood */
    bool is_grouped;                /* each row sums up others */
    bool is_ranked;                 /* it is ordered by an amount, and not by its first column */
    bool is_top;                    /* it has only the first few of such a ranking */
} result_origin;

#define AUTO_ORIGIN __attribute__((cleanup(result_origin_release)))

static inline void result_origin_release(result_origin *self)
{
    free(self->columns.items);
}
