/* Time. */
#pragma once
#include "common/failure.h"
#include <stdint.h>
#include <time.h>

/* For deadlines and durations. */
int64_t clock_monotonic_us(void);
int64_t clock_monotonic_ms(void);
/* Since the Unix epoch. */
int64_t clock_wall_us(void);

typedef struct {
    char text[32];
} iso_time;

/* Such as 2024-01-31T10:00:00.250Z. */
iso_time clock_format(int64_t wall_us);
/* Reads that form, with as little as a date, and with an offset such as +02:00 or else in UTC. */
bool clock_parse(const char *text, int64_t *wall_us);

/* Whether this machine knows a time zone of that name. */
bool clock_check_zone(const char *name, failure *why);
/* Before the first thread, in a program that has both threads and zones: entering one then changes
 * the environment in place, which another thread may be reading. */
void clock_prepare_zones(void);
/* Makes `zone` the local one of this process until the result, the zone before, leaves its scope.
 */
char *clock_enter_zone(const char *zone);
void clock_leave_zone(char **before);
#define AUTO_ZONE __attribute__((cleanup(clock_leave_zone), unused))
