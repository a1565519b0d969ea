#include "broker/calendar/date_words.h"
#include "common/text.h"
#include "proto/params.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { COUNT_DIGITS_MAX = 5, WEEK_DAYS = 7 };

typedef struct {
    const char *one, *several;
    int days, months;
} unit;

static const unit units[] = {
    {"day", "days", 1, 0},         {"week", "weeks", WEEK_DAYS, 0}, {"month", "months", 0, 1},
    {"quarter", "quarters", 0, 3}, {"year", "years", 0, 12},
};

/* Passes over the word and the spaces behind it. */
static bool take_word(const char **at, const char *word)
{
    size_t size = strlen(word);
    if (strncasecmp(*at, word, size) != 0 || ((*at)[size] && (*at)[size] != ' '))
        return false;
    *at += size + strspn(*at + size, " ");
    return true;
}

static const unit *take_unit(const char **at)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (take_word(at, units[i].one) || take_word(at, units[i].several))
            return &units[i];
    return NULL;
}

/* A month before 31 March is the end of February. */
static void move(struct tm *date, const unit *by, int count)
{
    int day = date->tm_mday;
    date->tm_mon += by->months * count;
    (void)timegm(date);
    if (date->tm_mday != day)
        date->tm_mday = 0;
    date->tm_mday += by->days * count;
    (void)timegm(date);
}

static void move_to_start(struct tm *date, const unit *period)
{
    if (period->months) {
        date->tm_mday = 1;
        date->tm_mon -= date->tm_mon % period->months;
    } else if (period->days == WEEK_DAYS) {
        date->tm_mday -= (date->tm_wday + WEEK_DAYS - 1) % WEEK_DAYS;
    }
    (void)timegm(date);
}

static bool read_period(const char *at, struct tm *date)
{
    bool is_end = take_word(&at, "end");
    if ((is_end || take_word(&at, "start")) && !take_word(&at, "of"))
        return false;
    int count = take_word(&at, "last") ? -1 : take_word(&at, "next");
    const unit *period = count != 0 || take_word(&at, "this") ? take_unit(&at) : NULL;
    if (!period || *at)
        return false;
    move_to_start(date, period);
    move(date, period, count + is_end);
    move(date, &units[0], -is_end);
    return true;
}

static bool read_distance(const char *at, struct tm *date)
{
    size_t digits = strspn(at, "0123456789");
    int count = digits <= COUNT_DIGITS_MAX ? (int)strtol(at, NULL, 10) : -1;
    at += digits + strspn(at + digits, " ");
    const unit *by = digits > 0 && count >= 0 ? take_unit(&at) : NULL;
    if (!by || !take_word(&at, "ago") || *at)
        return false;
    move(date, by, -count);
    return true;
}

static bool read_day(const char *words, struct tm *date)
{
    static const char *const days[] = {"yesterday", "today", "tomorrow"};
    for (int i = 0; i < (int)COUNT_OF(days); i++) {
        const char *at = words;
        if (take_word(&at, days[i]) && !*at) {
            move(date, &units[0], i - 1);
            return true;
        }
    }
    return false;
}

bool date_from_words(const char *words, int64_t local, iso_date *out)
{
    words += strspn(words, " ");
    struct tm date;
    gmtime_r(&(time_t){local}, &date);
    if (read_day(words, &date) || read_period(words, &date) || read_distance(words, &date))
        (void)strftime(out->text, sizeof out->text, "%4Y-%m-%d", &date);
    else
        snprintf(out->text, sizeof out->text, "%s", words);
    return param_is_date(out->text);
}
