/* The part that a column can play in a chart, judged by its origin, its values and its names. */
#pragma once
#include "proto/chart/origin.h"
#include "proto/table.h"

typedef enum {
    PART_NONE,
    PART_AMOUNT, /* can be higher or lower */
    PART_KEY,    /* a number that stands for something, such as an id */
    PART_PERIOD, /* a date, a year, or the number or name of a month or the like */
    PART_LABEL,
} column_part;

column_part column_part_of(const table *rows, size_t column, const column_origin *origin);
/* Whether the column counts or adds up, as far as its name tells. */
bool column_is_named_as_total(const table *rows, size_t column);
