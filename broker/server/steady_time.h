/* The broker's time: the wall clock's, but steady through that clock's accidents. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* All in microseconds. */
typedef struct {
    int64_t wall;
    int64_t uptime; /* goes on while the machine sleeps, and cannot be set */
} clock_reading;

/* Start from {0}. */
typedef struct {
    int64_t offset;      /* from the uptime */
    int64_t ahead_since; /* the uptime at which the wall clock leapt ahead, or 0 */
} steady_time;

clock_reading clocks_read(void);
/* It never goes back, unless steady_time_follow says so. */
int64_t steady_time_at(const steady_time *self, clock_reading now);
/* Call it often, and before the first use. True when the time has been set back. */
bool steady_time_follow(steady_time *self, clock_reading now);
