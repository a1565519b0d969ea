#include "proto/chart/period.h"
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { YEAR_MIN = 1800, YEAR_MAX = 2200, MONTHS = 12, QUARTERS = 4, WEEK_NUMBERS = 54 };

bool period_is_year(double number)
{
    return number >= YEAR_MIN && number <= YEAR_MAX && number == floor(number);
}

/* A 9 in the pattern stands for any digit. */
static bool starts_like(const char *text, const char *pattern)
{
    for (; *pattern; text++, pattern++)
        if (*pattern == '9' ? !isdigit((unsigned char)*text) : *text != *pattern)
            return false;
    return true;
}

static bool is_like(const char *text, const char *pattern)
{
    return starts_like(text, pattern) && !text[strlen(pattern)];
}

/* PostgreSQL pads the names of months and days with spaces. */
static bool reads_as(const char *text, const char *format, struct tm *parts)
{
    *parts = (struct tm){.tm_mday = 1};
    const char *rest = strptime(text, format, parts);
    return rest && !rest[strspn(rest, " ")];
}

static period date_of(const char *text)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%F", &parts);
    if (!rest)
        return (period){0};
    double seconds = (double)timegm(&parts);
    if (*rest && (rest = strptime(rest + 1, "%H", &parts))) {
        char *end = (char *)rest;
        seconds += parts.tm_hour * 3600;
        seconds += *end == ':' ? strtod(end + 1, &end) * 60 : 0;
        seconds += *end == ':' ? strtod(end + 1, &end) : 0;
        seconds -= strptime(end, "%z", &parts) ? (double)parts.tm_gmtoff : 0;
    }
    return (period){PERIOD_DATE, seconds};
}

/* `number` counts from 0, among the `count` parts of the year at which `year` points. */
static period part_of_year(const char *year, long number, int count)
{
    double whole = (double)strtol(year, NULL, 10);
    bool is_sound = period_is_year(whole) && number >= 0 && number < count;
    return (period){is_sound ? PERIOD_OF_YEAR : PERIOD_NONE, whole + (double)number / count};
}

period period_as_week(const char *text)
{
    return part_of_year(text, strtol(text + strlen(text) - 2, NULL, 10), WEEK_NUMBERS);
}

static period period_of_text(const char *text)
{
    struct tm parts;
    if (starts_like(text, "9999-99-99"))
        return date_of(text);
    if (is_like(text, "9999") || is_like(text, "99") || is_like(text, "9"))
        return (period){PERIOD_NUMBER, strtod(text, NULL)};
    if (is_like(text, "9999-99") && reads_as(text, "%Y-%m", &parts))
        return (period){PERIOD_DATE, (double)timegm(&parts)};
    if (is_like(text, "9999-99") || is_like(text, "9999-W99"))
        return period_as_week(text);
    if (is_like(text, "9999-Q9") || is_like(text, "9999Q9") || is_like(text, "9999 Q9"))
        return part_of_year(text, strchr(text, 'Q')[1] - '1', QUARTERS);
    if (is_like(text, "Q9 9999"))
        return part_of_year(text + 2, text[1] - '1', QUARTERS);
    if (reads_as(text, "%b %Y", &parts) || reads_as(text, "%m/%Y", &parts))
        return (period){period_is_year(parts.tm_year + 1900) ? PERIOD_OF_YEAR : PERIOD_NONE,
                        parts.tm_year + 1900 + (double)parts.tm_mon / MONTHS};
    if (is_like(text, "Q9") && text[1] >= '1' && text[1] <= '4')
        return (period){PERIOD_NAME, text[1] - '0'};
    if (reads_as(text, "%b", &parts))
        return (period){PERIOD_NAME, parts.tm_mon + 1};
    if (reads_as(text, "%a", &parts))
        return (period){PERIOD_NAME, parts.tm_wday ? parts.tm_wday : 7};
    return (period){0};
}

period period_of(const table *rows, size_t row, size_t column)
{
    double number;
    if (table_cell_number(rows, row, column, &number))
        return (period){PERIOD_NUMBER, number};
    cell value = table_cell(rows, row, column);
    return value.kind == CELL_TEXT ? period_of_text(value.text) : (period){0};
}
