/* Dates that are text, used as if they had a type. SQLite then reads 2024-03-05 as the number 2024,
 * and takes any text to be more than any number. */
#include "sql/doubt/rules.h"

static bool is_stored_date(const sql_expr *expr)
{
    expr = sql_definition(expr);
    if (expr_calls(expr, SQL_WORDS("min", "max", "date", "datetime")) && expr->args.count > 0)
        expr = sql_definition(expr->args.items[0]);
    return expr->origin.column && expr->origin.column->form == STORED_ISO_DATE;
}

static bool is_text_date(const sql_expr *expr)
{
    return is_stored_date(expr) ||
           expr_calls(expr, SQL_WORDS("date", "datetime", "current_date", "current_timestamp"));
}

static bool casts_to_a_year(const sql_expr *expr)
{
    return expr->kind == SQL_CAST && expr->args.count == 1 &&
           text_in(expr->text, SQL_WORDS("date", "datetime", "timestamp")) &&
           (is_text_date(expr->args.items[0]) || expr->args.items[0]->kind == SQL_STRING);
}

/* Today less a stored date is left alone: it is a usual way to an age in years. */
static bool reckons_with_years(const sql_expr *expr)
{
    bool subtracts = sql_is_operator(expr, "-");
    if (expr->args.count != 2 || (!subtracts && !sql_is_operator(expr, "+")))
        return false;
    const sql_expr *left = expr->args.items[0];
    const sql_expr *right = expr->args.items[1];
    if (right->kind == SQL_NUMBER)
        return is_text_date(left) && !text_equal(right->text, "0");
    return subtracts && is_stored_date(left) && is_stored_date(right);
}

static bool is_text_part(const sql_expr *expr)
{
    expr = sql_definition(expr);
    return sql_is_call(expr, "strftime") ||
           (expr_calls(expr, SQL_WORDS("substr", "substring")) && expr->args.count > 0 &&
            is_text_date(expr->args.items[0]));
}

static bool is_number(const sql_expr *expr)
{
    return expr->kind == SQL_NUMBER || sql_is_operator(expr, "-") || sql_is_operator(expr, "+");
}

static bool compares_text_with_number(const sql_expr *test)
{
    bool compares = test->kind == SQL_IN || test->kind == SQL_BETWEEN ||
                    (test->kind == SQL_OPERATOR &&
                     text_in(test->text, SQL_WORDS("=", "<>", "<", "<=", ">", ">=")));
    if (!compares || test->args.count < 2)
        return false;
    sql_expr *const *sides = test->args.items;
    return (is_text_part(sides[0]) && is_number(sides[1])) ||
           (is_number(sides[0]) && is_text_part(sides[1]));
}

static const char *trouble_with(const sql_expr *expr)
{
    if (casts_to_a_year(expr))
        return "gives only the year, since this database has no type for dates. Use date()";
    if (reckons_with_years(expr))
        return "reckons with the year alone, since these dates are text. Use julianday() for days "
               "between dates, and date(x, '+1 day') to move one";
    if (compares_text_with_number(expr))
        return "compares text with a number, which has the same outcome for every row. Cast the "
               "text to INTEGER";
    return NULL;
}

void doubt_text_dates(const sql_answer *answer, doubt_list *found)
{
    const sql_query *query = answer->query;
    for (size_t i = 0; query->dialect->has_loose_types && i < query->exprs.count; i++) {
        const sql_expr *each = query->exprs.items[i];
        const char *trouble = trouble_with(each);
        if (trouble && !doubts_have(found, DOUBT_DATE_FORMAT))
            doubt_add(found, DOUBT_DATE_FORMAT, "%s %s.", excerpt_of(query, each->span).text,
                      trouble);
    }
}
