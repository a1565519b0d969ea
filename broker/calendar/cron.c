#include "broker/calendar/cron.h"
#include "common/memory.h"
#include "common/text.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FIELD_COUNT = 5, TEXT_MAX_BYTES = 400, SUNDAY = 7, NAME_SIZE = 3 };
/* 29 February can be eight years away. */
enum { SEARCH_DAYS = 9 * 366 };

#define BIT(place) (UINT64_C(1) << (place))
#define BITS(first, last) (BIT((last) + 1) - BIT(first))

typedef struct {
    const char *what;
    int first, last;
    const char *names; /* from the first value on, or NULL */
} field_rule;

static const field_rule rules[FIELD_COUNT] = {
    {"minute", 0, 59, NULL},
    {"hour", 0, 23, NULL},
    {"day of the month", 1, 31, NULL},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"day of the week", 0, SUNDAY, "sunmontuewedthufrisat"},
};
static const field_rule *const days_rule = &rules[2], *const weekdays_rule = &rules[4];

static const char *const shorthands[][2] = {
    {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},  {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
};

/* -1 when there is none. */
static long take_number(char **at)
{
    return isdigit((unsigned char)**at) ? strtol(*at, at, 10) : -1;
}

static long take_value(const field_rule *rule, char **at)
{
    for (const char *name = rule->names; name && *name; name += NAME_SIZE) {
        if (strncasecmp(*at, name, NAME_SIZE) == 0) {
            *at += NAME_SIZE;
            return rule->first + (name - rule->names) / NAME_SIZE;
        }
    }
    return take_number(at);
}

static bool take(char **at, char wanted)
{
    bool is_there = **at == wanted;
    *at += is_there;
    return is_there;
}

/* One of *, A, A-B, or any of them with /STEP. */
static bool add_range(const field_rule *rule, char *at, uint64_t *bits)
{
    long first = rule->first;
    long last = rule == weekdays_rule ? SUNDAY - 1 : rule->last;
    if (!take(&at, '*')) {
        first = take_value(rule, &at);
        if (take(&at, '-'))
            last = take_value(rule, &at);
        else if (*at != '/')
            last = first;
    }
    if (rule == weekdays_rule && last == 0 && first > 0)
        last = SUNDAY;
    long step = take(&at, '/') ? take_number(&at) : 1;
    if (*at || first < rule->first || first > last || last > rule->last || step < 1 ||
        step > rule->last)
        return false;
    for (long value = first; value <= last; value += step)
        *bits |= BIT(rule == weekdays_rule ? value % SUNDAY : value);
    return true;
}

static bool parse_field(const field_rule *rule, char *text, uint64_t *bits, failure *why)
{
    for (char *range; (range = strsep(&text, ","));) {
        if (rule == days_rule && strcasecmp(range, "L") == 0)
            *bits |= BIT(0);
        else if (!add_range(rule, range, bits))
            return fail(why, KIND_INVALID_REQUEST,
                        "the %s in the cron expression is '%.40s': give *, or values from %d to "
                        "%d as in 1,3 or 1-5 or */2",
                        rule->what, range, rule->first, rule->last);
    }
    return true;
}

static bool ends_month(int64_t midnight)
{
    struct tm tomorrow;
    gmtime_r(&(time_t){midnight + DAY_S}, &tomorrow);
    return tomorrow.tm_mday == 1;
}

/* When both kinds of day are named, either will do. */
static bool is_due_on(const cron *self, int64_t midnight)
{
    struct tm date;
    gmtime_r(&(time_t){midnight}, &date);
    bool by_day =
        (self->days & BIT(date.tm_mday)) || ((self->days & BIT(0)) && ends_month(midnight));
    bool by_weekday = self->weekdays & BIT(date.tm_wday);
    bool names_both = (self->days | BIT(0)) != BITS(0, 31) && self->weekdays != BITS(0, 6);
    return (self->months & BIT(date.tm_mon + 1)) &&
           (names_both ? by_day || by_weekday : by_day && by_weekday);
}

/* The seconds from midnight to its first time of day from `earliest` on, or -1. */
static int64_t time_of_day(const cron *self, int64_t earliest)
{
    int64_t minute = earliest % HOUR_S / MINUTE_S;
    for (int64_t hour = earliest / HOUR_S; hour < 24; hour++, minute = 0) {
        uint64_t minutes = self->minutes & BITS(minute, 59);
        if ((self->hours & BIT(hour)) && minutes)
            return hour * HOUR_S + (int64_t)__builtin_ctzll(minutes) * MINUTE_S;
    }
    return -1;
}

/* 0 when there is none. */
static int64_t next_local(const cron *self, int64_t after)
{
    int64_t start = after - after % MINUTE_S + MINUTE_S;
    int64_t earliest = start % DAY_S;
    for (int64_t day = 0; day < SEARCH_DAYS; day++, earliest = 0) {
        int64_t midnight = start - start % DAY_S + day * DAY_S;
        int64_t seconds = time_of_day(self, earliest);
        if (seconds >= 0 && is_due_on(self, midnight))
            return midnight + seconds;
    }
    return 0;
}

bool cron_parse(const char *text, cron *out, failure *why)
{
    for (size_t i = 0; i < COUNT_OF(shorthands); i++)
        if (text_equal(text, shorthands[i][0]))
            text = shorthands[i][1];
    AUTO_FREE char *copy = text_copy(text && strlen(text) <= TEXT_MAX_BYTES ? text : "");
    char *fields[FIELD_COUNT + 1];
    char *rest = NULL;
    for (size_t i = 0; i <= FIELD_COUNT; i++)
        fields[i] = strtok_r(i == 0 ? copy : NULL, " \t\r\n", &rest);
    if (!fields[FIELD_COUNT - 1] || fields[FIELD_COUNT])
        return fail(why, KIND_INVALID_REQUEST,
                    "a cron expression has five fields: minute, hour, day of the month, month and "
                    "day of the week. \"0 9 * * mon\" is every Monday at nine");
    *out = (cron){0};
    uint64_t *const bits[] = {&out->minutes, &out->hours, &out->days, &out->months, &out->weekdays};
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (!parse_field(&rules[i], fields[i], bits[i], why))
            return false;
    return next_local(out, 0) != 0 ||
           fail(why, KIND_INVALID_REQUEST, "\"%s\" is never due: no such month has that day", text);
}

/* Whether the clock has shown this time already, before it was put back. */
static bool is_repeated(zone *where, int64_t instant)
{
    int64_t change = zone_next_change(where, instant - DAY_S, instant);
    return change && instant - change < zone_offset(where, change - 1) - zone_offset(where, change);
}

int64_t cron_next(const cron *self, zone *where, int64_t after)
{
    bool names_hours = self->hours != BITS(0, 23);
    for (;;) {
        int64_t offset = zone_offset(where, after);
        int64_t local = next_local(self, after + offset);
        int64_t change = zone_next_change(where, after, local - offset);
        /* The search goes on from each change, with the new offset. */
        for (; change; change = zone_next_change(where, change, local - offset)) {
            offset = zone_offset(where, change);
            if (names_hours && local < change + offset)
                return change;
            local = next_local(self, change + offset - 1);
        }
        after = local - offset;
        if (!names_hours || !is_repeated(where, after))
            return after;
    }
}

int64_t cron_latest(const cron *self, zone *where, int64_t due, int64_t now)
{
    /* Looking back ever further keeps a long absence as cheap as a short one. */
    for (int64_t back = MINUTE_S; now - back > due; back *= 2) {
        int64_t recent = cron_next(self, where, now - back);
        if (recent <= now)
            due = recent;
    }
    for (int64_t next; (next = cron_next(self, where, due)) <= now;)
        due = next;
    return due;
}
