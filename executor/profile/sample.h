/* A column's distinct values in a sample of rows. */
#pragma once
#include "proto/table.h"

typedef struct {
    const char *text; /* a number too is written out */
    uint32_t size;
    uint32_t count; /* of the rows that hold it */
    uint32_t row;   /* the first of them */
    cell_kind kind;
} sample_value;

/* The most common first. There is no NULL among them. */
typedef struct {
    const sample_value *items;
    size_t count;
    bool is_text; /* false when the engine's type is another, such as a date, that comes as text */
} sample_values;
