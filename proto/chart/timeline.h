/* The periods of a result's first column, in row order. */
#pragma once
#include "proto/table.h"

/* Which ways a run of numbers has moved. */
typedef struct {
    double last;
    size_t count;
    size_t rises;
    size_t falls;
} trend;

void trend_add(trend *self, double number);
bool trend_is_sorted(trend self);

typedef struct {
    double *places; /* NaN for a NULL */
    size_t count;
    trend course;
    bool is_plain; /* a client can tell each place from its cell */
} timeline;

timeline timeline_of(const table *rows);
void timeline_release(timeline *self);
#define AUTO_TIMELINE __attribute__((cleanup(timeline_release)))

bool timeline_repeats(const timeline *self);
/* Keeps the rows' order where they cross the end of a cycle, as November, December, January do. */
void timeline_unwrap(timeline *self);
/* A new array of the places. */
json_t *timeline_to_json(const timeline *self);
