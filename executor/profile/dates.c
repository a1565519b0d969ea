#include "executor/profile/dates.h"
#include "common/name_words.h"
#include "common/text.h"
#include <string.h>
#include <time.h>

enum { DATED_PERCENT_MIN = 90, YEAR_MIN = 1000, DAY_SECONDS = 86400 };

/* A day as the number 20240314. 0 is none. */
typedef int32_t day;

typedef struct {
    const char *format; /* of strptime */
    const char *layout;
    const char *padded; /* the layout when every value is as long as this */
    bool needs_name;    /* it could as well be a code or a version */
} text_layout;

/* Where several fit every value, the first is taken. */
enum { ISO_DAY, ISO_MONTH };
static const text_layout layouts[] = {
    [ISO_DAY] = {"%Y-%m-%d", "YYYY-M-D", "YYYY-MM-DD", false},
    [ISO_MONTH] = {"%Y-%m", "YYYY-M", "YYYY-MM", false},
    {"%Y/%m/%d", "YYYY/M/D", "YYYY/MM/DD", false},
    {"%Y.%m.%d", "YYYY.M.D", "YYYY.MM.DD", true},
    {"%m/%d/%Y", "M/D/YYYY", "MM/DD/YYYY", false},
    {"%d/%m/%Y", "D/M/YYYY", "DD/MM/YYYY", false},
    {"%m-%d-%Y", "M-D-YYYY", "MM-DD-YYYY", false},
    {"%d-%m-%Y", "D-M-YYYY", "DD-MM-YYYY", false},
    {"%m/%d/%y", "M/D/YY", "MM/DD/YY", false},
    {"%d/%m/%y", "D/M/YY", "DD/MM/YY", false},
    {"%d.%m.%Y", "D.M.YYYY", "DD.MM.YYYY", false},
    {"%d.%m.%y", "D.M.YY", "DD.MM.YY", true},
    {"%d-%b-%Y", "D-Mon-YYYY", "DD-Mon-YYYY", false},
    {"%d-%b-%y", "D-Mon-YY", "DD-Mon-YY", false},
    {"%d %b %Y", "D Month YYYY", "DD Mon YYYY", false},
    {"%b %d, %Y", "Month D, YYYY", "Mon DD, YYYY", false},
    {"%b %d %Y", "Month D YYYY", "Mon DD YYYY", false},
    {"%a, %d %b %Y", "Day, D Mon YYYY", "Day, DD Mon YYYY", false},
    {"%Y%m%d", NULL, "YYYYMMDD", true},
    {"%Y%m", NULL, "YYYYMM", true},
};

/* Other numbers are taken for moments only between 1980 and 2100, and under a fitting name. */
static const struct {
    stored_form form;
    double unit_seconds;
    double at_1970;
} clocks[] = {
    {STORED_EPOCH_SECONDS, 1, 0},
    {STORED_EPOCH_MILLISECONDS, 1e-3, 0},
    {STORED_EPOCH_MICROSECONDS, 1e-6, 0},
    {STORED_JULIAN_DAYS, DAY_SECONDS, 2440587.5},
};
static const double MOMENT_MIN_SECONDS = 315532800;
static const double MOMENT_MAX_SECONDS = 4102444800;

static bool is_named_as_time(const catalog_column *column)
{
    AUTO_FREE char *words = name_words(column->name);
    AUTO_FREE char *type = name_words(column->type);
    if (name_holds(type, PHRASES("date", "time")))
        return true;
    if (name_has(words, PHRASES("duration", "elapsed", "total", "count", "bytes", "by")))
        return false;
    /* Hardly a word ends in dt, as SHIPDT does. */
    AUTO_FREE char *ended = text_format("%s ", words);
    return name_holds(words,
                      PHRASES("date", "time", "dttm", "epoch", "created", "modified", "expir")) ||
           strstr(ended, "dt ") ||
           name_ends(words,
                     PHRASES("at", "on", "since", "until", "start", "end", "seen", "login")) ||
           name_has(words,
                    PHRASES("ts", "dt", "day", "month", "period", "when", "at", "utc", "unix",
                            "dob", "born", "due", "started", "ended", "opened", "closed", "joined",
                            "sent", "received", "published", "posted", "deleted"));
}

static day day_of(const struct tm *parts)
{
    return (parts->tm_year + 1900) * 10000 + (parts->tm_mon + 1) * 100 + parts->tm_mday;
}

static bool starts_time(const char *rest)
{
    rest += *rest == ',';
    if (*rest != ' ' && *rest != 'T')
        return false;
    size_t digits = strspn(rest + 1, "0123456789");
    return digits > 0 && rest[1 + digits] == ':';
}

/* *rest is what follows the date: nothing, or a time. */
static day read_text(const text_layout *layout, const char *text, const char **rest)
{
    struct tm parts = {.tm_mday = 1};
    *rest = strptime(text, layout->format, &parts);
    if (!*rest || (**rest && !starts_time(*rest)) || parts.tm_year + 1900 < YEAR_MIN)
        return 0;
    bool is_bare_number = !layout->layout;
    if (is_bare_number && (strlen(text) != strlen(layout->padded) || parts.tm_year < 0))
        return 0;
    return day_of(&parts);
}

static day read_moment(size_t clock, const char *text)
{
    char *end;
    double seconds = (strtod(text, &end) - clocks[clock].at_1970) * clocks[clock].unit_seconds;
    if (*end || !(seconds >= MOMENT_MIN_SECONDS && seconds <= MOMENT_MAX_SECONDS))
        return 0;
    struct tm parts;
    gmtime_r(&(time_t){(time_t)seconds}, &parts);
    return day_of(&parts);
}

typedef struct {
    day earliest;
    day latest;
} day_range;

static void widen(day_range *range, day met)
{
    if (met && (!range->earliest || met < range->earliest))
        range->earliest = met;
    if (met > range->latest)
        range->latest = met;
}

static void set_day(char **text, day value)
{
    free(*text);
    *text = text_format("%04d-%02d-%02d", value / 10000, value / 100 % 100, value % 100);
}

static void set_range(catalog_column *column, day_range range)
{
    set_day(&column->earliest, range.earliest);
    set_day(&column->latest, range.latest);
}

/* What people store in place of a date that they lack. */
static bool is_blank(const sample_value *value)
{
    return text_in(value->text, PHRASES("", " ", "0", "-1", "-", "N/A", "n/a", "NULL", "null",
                                        "0000-00-00", "0000-00-00 00:00:00"));
}

static bool are_mostly_dates(size_t dated, size_t others)
{
    return dated > 0 && dated * 100 >= (dated + others) * DATED_PERCENT_MIN;
}

static bool describe_moments(catalog_column *column, sample_values values, size_t clock)
{
    day_range range = {0};
    size_t dated = 0;
    size_t others = 0;
    for (size_t i = 0; i < values.count && others * 2 <= values.count; i++) {
        day met = read_moment(clock, values.items[i].text);
        widen(&range, met);
        dated += met != 0;
        others += !met && !is_blank(&values.items[i]);
    }
    if (!are_mostly_dates(dated, others))
        return false;
    column->form = clocks[clock].form;
    set_range(column, range);
    return true;
}

/* What one layout makes of a column. */
typedef struct {
    size_t count;
    size_t first_choices; /* values that no earlier layout reads */
    bool is_unpadded;
    day_range range;
    const char *time; /* the longest that follows a date */
} reading;

/* Gives whether any layout reads the value. */
static bool read_every_way(const char *text, bool is_named, reading *readings)
{
    bool is_read = false;
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        const char *rest;
        day met = is_named || !layouts[i].needs_name ? read_text(&layouts[i], text, &rest) : 0;
        if (!met)
            continue;
        reading *way = &readings[i];
        way->count++;
        way->first_choices += !is_read;
        way->is_unpadded |= (size_t)(rest - text) != strlen(layouts[i].padded);
        widen(&way->range, met);
        if (!way->time || strlen(rest) > strlen(way->time))
            way->time = rest;
        is_read = true;
        if (i == ISO_DAY)
            break;
    }
    return is_read;
}

static void append_layout(buffer *out, size_t index, const reading *way)
{
    buffer_append_text(out, way->is_unpadded ? layouts[index].layout : layouts[index].padded);
    const char *minutes = strchr(way->time, ':');
    if (!minutes)
        return;
    bool has_seconds = strlen(minutes) > 3 && minutes[3] == ':';
    buffer_printf(out, "%cHH:MM%s", *way->time == 'T' ? 'T' : ' ', has_seconds ? ":SS" : "");
    buffer_append_text(out, strchr(minutes, '.') ? ".fff" : "");
    if (strpbrk(minutes, "Mm"))
        buffer_append_text(out, " AM");
    else if (strpbrk(minutes, "Z+-"))
        buffer_append_text(out, strchr(minutes, 'Z') ? "Z" : "+hh:mm");
}

/* The range is left unknown when 3/4/2024 could be in March or April, or layouts are mixed. */
static void settle_layout(catalog_column *column, const reading *readings, size_t dated)
{
    buffer text = {0};
    size_t fitting = 0;
    size_t chosen = 0;
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        if (readings[i].count < dated)
            continue;
        buffer_append_text(&text, fitting++ > 0 ? " or " : "");
        append_layout(&text, i, &readings[i]);
        chosen = i;
    }
    for (size_t i = 0; fitting == 0 && i < COUNT_OF(layouts); i++) {
        if (readings[i].first_choices == 0)
            continue;
        buffer_append_text(&text, text.size > 0 ? " and " : "");
        append_layout(&text, i, &readings[i]);
    }
    bool is_iso = fitting == 1 && chosen <= ISO_MONTH && !readings[chosen].is_unpadded;
    column->form = is_iso ? STORED_ISO_DATE : STORED_OTHER_DATE;
    column->layout = buffer_take(&text);
    if (fitting == 1)
        set_range(column, readings[chosen].range);
}

static bool describe_texts(catalog_column *column, sample_values values, bool is_named)
{
    reading readings[COUNT_OF(layouts)] = {0};
    size_t dated = 0;
    size_t others = 0;
    size_t others_max = values.count * (100 - DATED_PERCENT_MIN) / 100;
    for (size_t i = 0; i < values.count && others <= others_max; i++) {
        const sample_value *value = &values.items[i];
        if (is_blank(value))
            continue;
        bool may_be_date =
            (value->kind == CELL_TEXT || is_named) && strpbrk(value->text, "0123456789");
        if (may_be_date && read_every_way(value->text, is_named, readings))
            dated++;
        else
            others++;
    }
    if (others > others_max || !are_mostly_dates(dated, others))
        return false;
    settle_layout(column, readings, dated);
    return true;
}

bool dates_describe(catalog_column *column, sample_values values)
{
    bool is_named = is_named_as_time(column);
    for (size_t clock = 0; is_named && clock < COUNT_OF(clocks); clock++)
        if (describe_moments(column, values, clock))
            return true;
    if (!describe_texts(column, values, is_named))
        return false;
    if (column->form == STORED_ISO_DATE && !values.is_text) {
        column->form = STORED_PLAINLY;
        free(column->layout);
        column->layout = NULL;
    }
    return true;
}

bool dates_are_ordered(const catalog_column *column)
{
    return column->earliest &&
           (column->form != STORED_OTHER_DATE || text_starts_with(column->layout, "YYYYMM") ||
            text_starts_with(column->layout, "YYYY/MM"));
}

static day read_ordered(const catalog_column *column, const char *text)
{
    for (size_t clock = 0; clock < COUNT_OF(clocks); clock++)
        if (clocks[clock].form == column->form)
            return read_moment(clock, text);
    day met = 0;
    const char *rest;
    for (size_t i = 0; !met && i < COUNT_OF(layouts); i++)
        if (layouts[i].padded[0] == 'Y')
            met = read_text(&layouts[i], text, &rest);
    return met;
}

bool dates_set_range(catalog_column *column, const char *least, const char *greatest)
{
    day_range range = {read_ordered(column, least), read_ordered(column, greatest)};
    if (range.earliest && range.latest)
        set_range(column, range);
    return range.earliest && range.latest;
}
