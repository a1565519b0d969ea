/* Five-field cron expressions.
 *
 * One that takes every hour follows the clock. One that names its hours is due once on a day when
 * the clock changes: at the first of two such times, and right after a jump that skips its time. */
#pragma once
#include "broker/calendar/zone.h"

/* A bit for each value. Bit 0 of the days is the month's last, and Sunday is weekday 0. */
typedef struct {
    uint64_t minutes, hours, days, months, weekdays;
} cron;

/* Also refuses one that is never due, such as 30 February. */
bool cron_parse(const char *text, cron *out, failure *why);
/* The first due instant after this one. */
int64_t cron_next(const cron *self, zone *where, int64_t after);
/* The last due instant up to `now`, given an earlier one. */
int64_t cron_latest(const cron *self, zone *where, int64_t due, int64_t now);
