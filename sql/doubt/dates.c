/* Dates that are stored in one form and read as another. */
#include "sql/doubt/rules.h"
#include <ctype.h>
#include <string.h>

static bool starts_as_iso_date(const char *text)
{
    return strspn(text, "0123456789") == 4 && text[4] == '-' && isdigit((unsigned char)text[5]);
}

static bool is_epoch(stored_form form)
{
    return form == STORED_EPOCH_SECONDS || form == STORED_EPOCH_MILLISECONDS ||
           form == STORED_EPOCH_MICROSECONDS;
}

static void add_doubt(const sql_answer *answer, const sql_expr *use, const sql_expr *date,
                      const char *trouble, doubt_list *found)
{
    const catalog_column *column = date->origin.column;
    doubt *added = doubt_add(
        found, DOUBT_DATE_FORMAT,
        "%s.%s does not hold dates written YYYY-MM-DD, so %s %s. Convert the stored value first.",
        date->origin.table->name, column->name, excerpt_of(answer->query, use->span).text, trouble);
    AUTO_FREE char *form = catalog_describe_form(column);
    if (form && column->samples.count > 0)
        added->evidence =
            text_format("It holds %s, such as %.40s.", form, column->samples.items[0]);
    else if (column->samples.count > 0)
        added->evidence = text_format("It holds values such as %.40s.", column->samples.items[0]);
}

static bool has_epoch_modifier(const sql_expr *call)
{
    for (size_t i = 0; i < call->args.count; i++)
        if (call->args.items[i]->kind == SQL_STRING &&
            text_in(call->args.items[i]->text, SQL_WORDS("unixepoch", "auto")))
            return true;
    return false;
}

/* 2025-01-15, 09:30, or a Julian day of the last few centuries. */
static bool sqlite_reads(const char *value)
{
    size_t digits = strspn(value, "0123456789");
    return starts_as_iso_date(value) || (digits == 2 && value[2] == ':') ||
           (digits == 7 && value[0] == '2');
}

static bool call_misreads(const sql_answer *answer, const sql_expr *call, const sql_expr *date)
{
    const catalog_column *column = date->origin.column;
    if (is_epoch(column->form))
        return column->form != STORED_EPOCH_SECONDS || !has_epoch_modifier(call);
    if (column->form == STORED_OTHER_DATE)
        return true;
    if (column->form == STORED_ISO_DATE || column->form == STORED_JULIAN_DAYS)
        return false;
    if (column->samples.count > 0 && !has_epoch_modifier(call)) {
        for (size_t i = 0; i < column->samples.count; i++)
            if (sqlite_reads(column->samples.items[i]))
                return false;
        return true;
    }
    if (!date->source)
        return false;
    AUTO_FREE char *unread =
        text_format("%.*s <> '' AND %.*s IS NULL", SQL_TEXT(answer->query, date->span),
                    SQL_TEXT(answer->query, call->span));
    return look_in_source(&answer->looker, answer->query, date->source, unread) == LOOK_FOUND;
}

static const sql_expr *stored_argument(const sql_expr *expr, size_t index)
{
    const sql_expr *argument = index < expr->args.count ? expr->args.items[index] : NULL;
    return argument && argument->kind == SQL_COLUMN && argument->origin.column ? argument : NULL;
}

static void check_call(const sql_answer *answer, const sql_expr *call, doubt_list *found)
{
    if (!answer->query->dialect->has_loose_types ||
        !expr_calls(call, SQL_WORDS("strftime", "date", "datetime", "julianday", "unixepoch")))
        return;
    const sql_expr *date = stored_argument(call, sql_is_call(call, "strftime"));
    if (date && call_misreads(answer, call, date))
        add_doubt(answer, call, date, "gives NULL or a wrong date", found);
}

static bool is_iso_value(const sql_expr *expr)
{
    return (expr->kind == SQL_STRING && starts_as_iso_date(expr->text)) ||
           expr_calls(expr, SQL_WORDS("date", "datetime"));
}

static bool sorts_out_of_time(const sql_expr *date)
{
    const catalog_column *column = date && date->kind == SQL_COLUMN ? date->origin.column : NULL;
    if (!column || column->form != STORED_OTHER_DATE || !column->layout)
        return false;
    const char *layout = column->layout;
    bool is_padded = layout[0] == 'Y' && strstr(layout, "MM") == strchr(layout, 'M');
    return !is_padded || strstr(layout, " and ") != NULL;
}

/* `> '6/1/2020'` goes by the alphabet, and `LIKE '2020%'` seeks the year where it is not. */
static bool compares_out_of_time(const sql_expr *test, const sql_expr *date, const sql_expr *other)
{
    if (!sorts_out_of_time(date) || sql_is_operator(test, "="))
        return false;
    if (test->kind != SQL_LIKE)
        return (other->kind == SQL_STRING && other->text[0]) || sorts_out_of_time(other);
    return date->origin.column->layout[0] != 'Y' && other->kind == SQL_STRING &&
           strspn(other->text, "0123456789") == 4;
}

static void check_comparison(const sql_answer *answer, const sql_expr *test, doubt_list *found)
{
    bool compares =
        test->kind == SQL_BETWEEN || test->kind == SQL_LIKE ||
        (test->kind == SQL_OPERATOR && text_in(test->text, SQL_WORDS("=", "<", ">", "<=", ">=")));
    for (size_t side = 0; compares && test->args.count >= 2 && side < 2; side++) {
        const sql_expr *date = stored_argument(test, side);
        stored_form form = date ? date->origin.column->form : STORED_PLAINLY;
        const sql_expr *other = test->args.items[1 - side];
        bool is_not_iso = is_epoch(form) || form == STORED_OTHER_DATE || form == STORED_JULIAN_DAYS;
        if (is_not_iso && (is_iso_value(other) || compares_out_of_time(test, date, other))) {
            add_doubt(answer, test, date, "does not compare dates", found);
            return;
        }
    }
}

static void check_order(const sql_answer *answer, const sql_expr *expr, doubt_list *found)
{
    static const char trouble[] = "goes by the alphabet and not by time";
    if (expr_calls(expr, SQL_WORDS("min", "max")) && sorts_out_of_time(stored_argument(expr, 0)))
        add_doubt(answer, expr, expr->args.items[0], trouble, found);
    else if (expr->clause == SQL_IN_ORDER_BY && !expr->parent &&
             sorts_out_of_time(sql_behind_alias(expr)))
        add_doubt(answer, sql_behind_alias(expr), sql_behind_alias(expr),
                  "sorts by the alphabet and not by time", found);
}

void doubt_dates(const sql_answer *answer, doubt_list *found)
{
    const sql_exprs *all = &answer->query->exprs;
    for (size_t i = 0; i < all->count && !doubts_have(found, DOUBT_DATE_FORMAT); i++) {
        check_call(answer, all->items[i], found);
        check_comparison(answer, all->items[i], found);
        check_order(answer, all->items[i], found);
    }
}
