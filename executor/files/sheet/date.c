#include "executor/files/sheet/date.h"
#include "common/memory.h"
#include <assert.h>
#include <stdlib.h>

enum { DATE_MIN_BYTES = sizeof "1/2/25" - 1, DATE_MAX_BYTES = 64, LAST_SHORT_YEAR = 49 };

static const char *const months[] = {"january",   "february", "march",    "april",
                                     "may",       "june",     "july",     "august",
                                     "september", "october",  "november", "december"};
static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
static const char *const ordinals[] = {"st", "nd", "rd", "th", NULL};
static const char *const separators[] = {", ", ". ", "-", "/", ".", " ", NULL};
static const char *const before_time[] = {"T", ", ", "  ", " ", NULL};
static const char *const greenwich[] = {"Z", "UTC", "GMT", NULL};

/* One of a date's three parts. A month's name has no digits. */
typedef struct {
    int value;
    int digits;
} part;

static part take_number(span *rest, int most_digits)
{
    part taken = {0};
    for (; span_at_digit(*rest) && taken.digits < most_digits; taken.digits++) {
        taken.value = taken.value * 10 + (*rest->text - '0');
        span_skip(rest, 1);
    }
    return taken;
}

/* Takes a name, or three or more of its first letters, and gives its place from 1; else 0. */
static int take_name(span *rest, const char *const *names, size_t count)
{
    span after = *rest;
    while (span_at_letter(after))
        span_skip(&after, 1);
    size_t size = rest->size - after.size;
    for (size_t i = 0; size >= 3 && i < count; i++) {
        if (strncasecmp(rest->text, names[i], size) == 0) {
            *rest = after;
            return (int)i + 1;
        }
    }
    return 0;
}

static bool take_part(span *rest, part *out)
{
    *out = take_number(rest, 4);
    if (out->digits > 0) {
        span_take_any(rest, ordinals);
        return out->digits != 3;
    }
    out->value = take_name(rest, months, COUNT_OF(months));
    return out->value > 0;
}

static calendar_day day_of(part year, part month, part day)
{
    static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (year.digits < 2 || month.digits > 2 || day.digits < 1 || day.digits > 2 ||
        month.value < 1 || month.value > 12)
        return (calendar_day){0};
    if (year.digits == 2)
        year.value += year.value <= LAST_SHORT_YEAR ? 2000 : 1900;
    bool is_leap = year.value % 4 == 0 && (year.value % 100 != 0 || year.value % 400 == 0);
    int length = lengths[month.value - 1] + (month.value == 2 && is_leap);
    if (year.value == 0 || day.value < 1 || day.value > length)
        return (calendar_day){0};
    return (calendar_day){year.value, month.value, day.value};
}

static void read_orders(const part parts[3], written_date *out)
{
    calendar_day *days = out->days;
    days[DATE_ORDER_DMY] = day_of(parts[2], parts[1], parts[0]);
    days[DATE_ORDER_MDY] = day_of(parts[2], parts[0], parts[1]);
    days[DATE_ORDER_YMD] = day_of(parts[0], parts[1], parts[2]);
    date_order stated = parts[0].digits == 4   ? DATE_ORDER_YMD
                        : parts[0].digits == 0 ? DATE_ORDER_MDY
                        : parts[1].digits == 0 ? DATE_ORDER_DMY
                                               : DATE_ORDER_UNSAID;
    for (int order = DATE_ORDER_DMY; stated && order < DATE_ORDERS; order++)
        days[order] = days[stated];
}

static bool take_day(span *rest, written_date *out)
{
    if (take_name(rest, weekdays, COUNT_OF(weekdays)))
        span_take_any(rest, separators);
    part parts[3];
    const char *between[2];
    for (size_t i = 0; i < 3; i++)
        if (!take_part(rest, &parts[i]) ||
            (i < 2 && !(between[i] = span_take_any(rest, separators))))
            return false;
    bool has_name = parts[0].digits == 0 || parts[1].digits == 0;
    out->has_dots = *between[0] == '.';
    out->has_short_year = parts[0].digits != 4 && parts[2].digits != 4;
    if (!has_name && (between[0] != between[1] || strchr(", ", *between[0])))
        return false;
    /* 1.2.10 is a version, and 1-2-10 a score or a shelf. */
    bool is_padded = parts[0].digits == 2 && parts[1].digits == 2;
    if (!has_name && out->has_short_year && *between[0] != '/' && !is_padded)
        return false;
    read_orders(parts, out);
    return out->days[DATE_ORDER_DMY].month || out->days[DATE_ORDER_MDY].month ||
           out->days[DATE_ORDER_YMD].month;
}

static bool take_sixtieths(span *rest, int *out)
{
    part taken = take_number(rest, 2);
    *out = taken.value;
    return taken.digits == 2 && taken.value < 60;
}

static bool take_zone(span *rest, written_date *out)
{
    span_take(rest, " ");
    out->has_zone = span_take_any(rest, greenwich);
    bool is_west = span_take(rest, "-");
    if (!is_west && !span_take(rest, "+"))
        return true;
    part hours = take_number(rest, 2);
    int minutes = 0;
    if ((span_take(rest, ":") || rest->size > 0) && !take_sixtieths(rest, &minutes))
        return false;
    out->has_zone = true;
    out->offset_minutes = (is_west ? -1 : 1) * (hours.value * 60 + minutes);
    return hours.digits == 2 && hours.value <= 15;
}

static bool take_half_of_day(span *rest, written_date *out)
{
    if (!span_take(rest, " "))
        span_take(rest, "\u202f");
    bool is_late = span_take(rest, "pm");
    if (!is_late && !span_take(rest, "am"))
        return out->hour < 24;
    bool fits = out->hour <= 12;
    out->hour = out->hour % 12 + (is_late ? 12 : 0);
    return fits;
}

static bool take_time(span *rest, written_date *out)
{
    if (!span_take_any(rest, before_time))
        return false;
    part hour = take_number(rest, 2);
    out->has_time = true;
    out->hour = hour.value;
    if (hour.digits == 0 || !span_take(rest, ":") || !take_sixtieths(rest, &out->minute))
        return false;
    bool has_seconds = span_take(rest, ":");
    if (has_seconds && !take_sixtieths(rest, &out->second))
        return false;
    if (has_seconds && (span_take(rest, ".") || span_take(rest, ",")))
        for (out->fraction.text = rest->text; span_at_digit(*rest); out->fraction.size++)
            span_skip(rest, 1);
    return take_half_of_day(rest, out) && take_zone(rest, out);
}

bool date_read(span text, written_date *out)
{
    if (text.size < DATE_MIN_BYTES || text.size > DATE_MAX_BYTES)
        return false;
    *out = (written_date){0};
    return take_day(&text, out) && (text.size == 0 || take_time(&text, out)) && text.size == 0;
}

static void append_digits(buffer *out, const char *before, int value, size_t count)
{
    char digits[4];
    for (size_t i = count; i > 0; i--, value /= 10)
        digits[i - 1] = (char)('0' + value % 10);
    buffer_append_text(out, before);
    buffer_append(out, digits, count);
}

void date_append(buffer *out, const written_date *self, date_order order)
{
    const calendar_day *day = &self->days[order];
    assert(day->month);
    append_digits(out, "", day->year, 4);
    append_digits(out, "-", day->month, 2);
    append_digits(out, "-", day->day, 2);
    if (!self->has_time)
        return;
    append_digits(out, " ", self->hour, 2);
    append_digits(out, ":", self->minute, 2);
    append_digits(out, ":", self->second, 2);
    if (self->fraction.size > 0)
        buffer_printf(out, ".%.*s", (int)self->fraction.size, self->fraction.text);
    if (!self->has_zone)
        return;
    append_digits(out, self->offset_minutes < 0 ? "-" : "+", abs(self->offset_minutes) / 60, 2);
    append_digits(out, ":", abs(self->offset_minutes) % 60, 2);
}
