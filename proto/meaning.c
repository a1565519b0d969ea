#include "proto/meaning.h"
#include "common/text.h"
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DAY_S = 86400 };

/* Whatever the locale's signs and separators, the digits count the currency's smallest unit. */
static double money_of(const char *text, long decimals)
{
    double units = 0;
    for (const char *at = text; *at; at++)
        if (isdigit((unsigned char)*at))
            units = units * 10 + (*at - '0');
    return (strpbrk(text, "-(") ? -units : units) / pow(10, (double)decimals);
}

/* The lengths are those of PostgreSQL's extract(epoch FROM ...). */
static double seconds_in(const char *unit)
{
    if (text_starts_with(unit, " year"))
        return 365.25 * DAY_S;
    if (text_starts_with(unit, " mon"))
        return 30 * DAY_S;
    return text_starts_with(unit, " day") ? DAY_S : NAN;
}

/* Such as "1 year 2 mons -3 days +04:05:06.5". NaN for anything else. */
static double interval_of(const char *text)
{
    double seconds = 0;
    while (*text) {
        char *end;
        double count = strtod(text, &end);
        if (end == text)
            return NAN;
        if (*end == ':') {
            double minutes = strtod(end + 1, &end);
            double rest = *end == ':' ? strtod(end + 1, NULL) : 0;
            return seconds + copysign(fabs(count) * 3600 + minutes * 60 + rest, count);
        }
        seconds += count * seconds_in(end);
        text = *end ? strchrnul(end + 1, ' ') : end;
    }
    return seconds;
}

bool table_cell_amount(const table *self, size_t row, size_t column, double *amount)
{
    const char *meaning = table_column_meaning(self, column);
    cell value = table_cell(self, row, column);
    if (value.kind == CELL_TEXT && text_equal(meaning, MEANING_INTERVAL))
        *amount = interval_of(value.text);
    else if (value.kind == CELL_TEXT && text_starts_with(meaning, MEANING_MONEY))
        *amount = money_of(value.text, strtol(meaning + strlen(MEANING_MONEY), NULL, 10));
    else
        return table_cell_number(self, row, column, amount);
    return isfinite(*amount);
}
