#include "sql/mend/dates.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/mend/formats.h"
#include "sql/mend/pattern.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { AMOUNT_MAX = 1000000 };

static const char *unit_named(const char *word)
{
    static const word_phrase names[] = {
        {"year", "year"},       {"years", "year"},       {"yy", "year"},
        {"yyyy", "year"},       {"month", "month"},      {"months", "month"},
        {"quarter", "quarter"}, {"quarters", "quarter"}, {"week", "week"},
        {"weeks", "week"},      {"day", "day"},          {"days", "day"},
        {"dd", "day"},          {"dayofmonth", "day"},   {"hour", "hour"},
        {"hours", "hour"},      {"minute", "minute"},    {"minutes", "minute"},
        {"second", "second"},   {"seconds", "second"},   {"dow", "dow"},
        {"doy", "doy"},         {"dayofyear", "doy"},    {"epoch", "epoch"},
    };
    for (size_t i = 0; word && i < COUNT_OF(names); i++)
        if (strcasecmp(word, names[i].word) == 0)
            return names[i].own;
    return NULL;
}

const char *dates_unit(const sql_expr *expr)
{
    if (expr->kind == SQL_COLUMN)
        return expr->qualifier.text ? NULL : unit_named(expr->name.text);
    return expr->kind == SQL_STRING ? unit_named(expr->text) : NULL;
}

static const unit_phrase *phrases_for(const mender *self, const char *unit)
{
    const unit_phrase *row = phrasebook_of(self->language)->units;
    while (row->unit && !text_equal(row->unit, unit))
        row++;
    return row;
}

static char *fill(const mender *self, const char *pattern, const sql_expr *one, const sql_expr *two)
{
    return pattern_fill(self, pattern, (pattern_values){.args = {one, two}});
}

/* Some units, forward or back. */
typedef struct {
    long amount;
    const char *unit; /* NULL when it could not be read */
} shift;

static shift shift_of(const char *amount, const char *unit, long sign)
{
    char *rest = NULL;
    long number = strtol(amount, &rest, 10);
    if (rest == amount || number > AMOUNT_MAX || number < -AMOUNT_MAX || (unit && *rest))
        return (shift){0};
    shift by = {sign * number, unit ? unit : unit_named(rest + strspn(rest, " "))};
    if (text_equal(by.unit, "week"))
        return (shift){7 * by.amount, "day"};
    if (text_equal(by.unit, "quarter"))
        return (shift){3 * by.amount, "month"};
    return text_in(by.unit, SQL_WORDS("dow", "doy", "epoch")) ? (shift){0} : by;
}

static shift shift_in(const sql_expr *expr, long sign)
{
    if (expr->kind == SQL_NUMBER)
        return shift_of(expr->text, "day", sign);
    return expr->kind == SQL_INTERVAL ? shift_of(expr->text, NULL, sign) : (shift){0};
}

char *dates_bare_interval(const mender *self, const sql_expr *interval)
{
    const sql_token *last = sql_token_at(self->tokens, interval->span.end - 1);
    if (!last->quote && tolower((unsigned char)last->text[strlen(last->text) - 1]) != 's')
        return NULL;
    shift by = shift_in(interval, 1);
    return by.unit ? text_format("INTERVAL %ld %s", by.amount, by.unit) : NULL;
}

static bool is_now(const sql_expr *expr)
{
    return expr->kind == SQL_CALL && text_in(expr->text, SQL_WORDS("now", "getdate", "sysdate"));
}

/* As text, 2025-01-01 sorts before 2025-01-01 00:00:00, so a date must stay a date. */
static bool has_time_of_day(const sql_expr *expr)
{
    const catalog_column *column = expr->origin.column;
    if (column && column->samples.count > 0)
        return strchr(column->samples.items[0], ':') != NULL;
    if (expr->kind == SQL_STRING)
        return strchr(expr->text, ':') != NULL;
    if (expr->kind == SQL_CAST)
        return strstr(expr->text, "time") != NULL;
    if (expr->kind == SQL_OPERATOR || (expr->is_aggregate && expr->args.count == 1))
        return has_time_of_day(expr->args.items[0]);
    return is_now(expr) || sql_is_call(expr, "current_timestamp") ||
           sql_is_call(expr, "datetime") || pattern_has_type(expr, SQL_WORDS("time"));
}

static char *shifted(const mender *self, const sql_expr *moment, shift by)
{
    AUTO_FREE char *from = by.unit ? pattern_date(self, moment) : NULL;
    if (!from)
        return NULL;
    if (phrasebook_of(self->language)->has_date_types)
        return text_format("(%s + INTERVAL '%ld %s')", from, by.amount, by.unit);
    bool has_time =
        has_time_of_day(moment) || text_in(by.unit, SQL_WORDS("hour", "minute", "second"));
    const char *function = has_time ? "datetime" : "date";
    if (!text_in(by.unit, SQL_WORDS("month", "year")))
        return text_format("%s(%s, '%+ld %ss')", function, from, by.amount, by.unit);
    /* A month after 31 January is the end of February, where SQLite runs on into March. */
    long months = text_equal(by.unit, "year") ? 12 * by.amount : by.amount;
    AUTO_FREE char *time = has_time ? text_format(" || ' ' || time(%s)", from) : text_copy("");
    return text_format("min(%s(%s, '%+ld months'), date(%s, 'start of month', '%+ld months', "
                       "'-1 day')%s)",
                       function, from, months, from, months + 1, time);
}

static bool is_foreign_date(const sql_expr *expr)
{
    if (expr->kind == SQL_CAST)
        return text_starts_with(expr->text, "date") || text_starts_with(expr->text, "timestamp");
    return is_now(expr) || sql_is_call(expr, "curdate") || sql_is_call(expr, "date_trunc");
}

/* Where dates are text, `a - b` would subtract their years. */
static char *respell_arithmetic(const mender *self, const sql_expr *expr)
{
    bool subtracts = sql_is_operator(expr, "-");
    if (expr->args.count != 2 || (!subtracts && !sql_is_operator(expr, "+")))
        return NULL;
    const sql_expr *left = expr->args.items[0];
    const sql_expr *right = expr->args.items[1];
    if (right->kind == SQL_INTERVAL || (right->kind == SQL_NUMBER && is_foreign_date(left)))
        return shifted(self, left, shift_in(right, subtracts ? -1 : 1));
    if (subtracts && (is_foreign_date(left) || is_foreign_date(right)))
        return fill(self, "(julianday(@1) - julianday(@2))", left, right);
    return NULL;
}

static char *respell_part(const mender *self, const char *unit, const sql_expr *of)
{
    const unit_phrase *phrases = phrases_for(self, unit);
    if (sql_is_call(of, "age"))
        return text_equal(unit, "year") && of->args.count == 2
                   ? fill(self, phrases->elapsed, of->args.items[1], of->args.items[0])
                   : NULL;
    bool is_difference =
        sql_is_operator(of, "-") && of->args.count == 2 && of->args.items[1]->kind != SQL_INTERVAL;
    if (!is_difference)
        return fill(self, phrases->part, of, NULL);
    if (!text_in(unit, SQL_WORDS("day", "epoch")))
        return NULL;
    return fill(self, phrases_for(self, text_equal(unit, "day") ? "day" : "second")->elapsed,
                of->args.items[1], of->args.items[0]);
}

static char *respell_format(const mender *self, const sql_expr *of, const sql_expr *format,
                            format_style style)
{
    const phrasebook *book = phrasebook_of(self->language);
    AUTO_FREE char *own =
        format->kind == SQL_STRING ? format_translate(format->text, style, book->formats) : NULL;
    if (!own)
        return NULL;
    AUTO_FREE char *quoted = sql_quote(own, '\'');
    return pattern_fill(self, book->format_pattern,
                        (pattern_values){.args = {of}, .second = quoted});
}

/* SQLite's date(x, 'start of month', '-1 day'), for a dialect with types. */
static char *respell_modifiers(const mender *self, const sql_expr *call)
{
    char *moment = pattern_date(self, call->args.items[0]);
    for (size_t i = 1; moment && i < call->args.count; i++) {
        AUTO_FREE char *before = moment;
        const char *modifier =
            call->args.items[i]->kind == SQL_STRING ? call->args.items[i]->text : "";
        shift by = shift_of(modifier, NULL, 1);
        const char *start =
            text_starts_with(modifier, "start of ") ? unit_named(strrchr(modifier, ' ') + 1) : NULL;
        if (by.unit)
            moment = text_format("%s + INTERVAL '%ld %s'", before, by.amount, by.unit);
        else
            moment = start ? text_format("date_trunc('%s', %s)", start, before) : NULL;
    }
    AUTO_FREE char *whole = moment;
    return whole ? text_format("CAST(%s AS %s)", whole,
                               sql_is_call(call, "date") ? "date" : "timestamp")
                 : NULL;
}

static char *respell_of_two(const mender *self, const sql_expr *call)
{
    const sql_expr *first = call->args.items[0];
    const sql_expr *second = call->args.items[1];
    if (text_in(call->text, SQL_WORDS("extract", "date_part", "datepart")))
        return respell_part(self, dates_unit(first), second);
    if (text_in(call->text, SQL_WORDS("date_trunc", "datetrunc")))
        return fill(self, phrases_for(self, dates_unit(first))->start, second, NULL);
    if (sql_is_call(call, "datediff"))
        return fill(self, phrases_for(self, "day")->crossings, second, first);
    if (text_in(call->text, SQL_WORDS("date_add", "adddate")))
        return shifted(self, first, shift_in(second, 1));
    if (text_in(call->text, SQL_WORDS("date_sub", "subdate")))
        return shifted(self, first, shift_in(second, -1));
    if (sql_is_call(call, "strftime"))
        return respell_format(self, second, first, FORMAT_STRFTIME);
    if (sql_is_call(call, "date_format"))
        return respell_format(self, first, second, FORMAT_MYSQL);
    return sql_is_call(call, "to_char") ? respell_format(self, first, second, FORMAT_TO_CHAR)
                                        : NULL;
}

static char *respell_of_three(const mender *self, const sql_expr *call)
{
    const char *unit = dates_unit(call->args.items[0]);
    const sql_expr *second = call->args.items[1];
    const sql_expr *third = call->args.items[2];
    if (text_in(call->text, SQL_WORDS("datediff", "date_diff")))
        return fill(self, phrases_for(self, unit)->crossings, second, third);
    if (sql_is_call(call, "timestampdiff"))
        return fill(self, phrases_for(self, unit)->elapsed, second, third);
    if (text_in(call->text, SQL_WORDS("dateadd", "timestampadd")) && unit &&
        second->kind == SQL_NUMBER)
        return shifted(self, third, shift_of(second->text, unit, 1));
    return NULL;
}

char *dates_respell(const mender *self, const sql_expr *expr)
{
    const phrasebook *book = phrasebook_of(self->language);
    if (expr->kind == SQL_OPERATOR)
        return book->has_date_types ? NULL : respell_arithmetic(self, expr);
    size_t count = expr->args.count;
    if (expr->kind != SQL_CALL || count == 0 || text_in(expr->text, book->own_calls))
        return NULL;
    if (sql_is_call(expr, "datetime") || (sql_is_call(expr, "date") && count > 1))
        return respell_modifiers(self, expr);
    if (count == 1)
        return unit_named(expr->text)
                   ? respell_part(self, unit_named(expr->text), expr->args.items[0])
                   : NULL;
    if (count == 2)
        return respell_of_two(self, expr);
    return count == 3 ? respell_of_three(self, expr) : NULL;
}
