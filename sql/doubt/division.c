/* A division of whole numbers, in a dialect that then drops the fraction. */
#include "sql/doubt/rules.h"
#include <string.h>
#include <strings.h>

/* How many nodes one test of a type may visit. CTEs can make a small query a vast expression. */
enum { VISITS_MAX = 200 };

static bool is_integer_type(const char *type)
{
    return type && strcasestr(type, "int") && !strcasestr(type, "interval") &&
           !strcasestr(type, "point") && !strchr(type, '[');
}

/* SQLite keeps 1.5 in a column that is declared INTEGER, and 2 as an integer in a NUMERIC one. */
static bool holds_integers(const catalog_column *column)
{
    for (size_t i = 0; i < column->samples.count; i++)
        if (strchr(column->samples.items[i], '.'))
            return false;
    return is_integer_type(column->type);
}

static bool is_whole(const sql_expr *expr, int *visits_left);

static bool are_whole(const sql_expr *expr, size_t first, int *visits_left)
{
    for (size_t i = first; i < expr->args.count; i++)
        if (!is_whole(expr->args.items[i], visits_left))
            return false;
    return expr->args.count > first;
}

static bool case_is_whole(const sql_expr *choice, int *visits_left)
{
    for (size_t i = choice->has_subject; i < choice->args.count; i++) {
        bool is_value = (i - choice->has_subject) % 2 == 1 || i + 1 == choice->args.count;
        if (is_value && !is_whole(choice->args.items[i], visits_left))
            return false;
    }
    return true;
}

static bool call_is_whole(const sql_expr *call, int *visits_left)
{
    if (expr_calls(call, SQL_WORDS("count", "length", "char_length", "row_number", "rank")))
        return true;
    if (sql_is_call(call, "iif"))
        return are_whole(call, 1, visits_left);
    /* PostgreSQL adds up its bigint, which SQLite does not tell from others, as a decimal. */
    const catalog_column *added = call->args.count == 1 ? call->args.items[0]->origin.column : NULL;
    if (sql_is_call(call, "sum") && added && text_equal(added->type, "bigint"))
        return false;
    return expr_calls(call, SQL_WORDS("sum", "min", "max", "abs", "coalesce", "ifnull", "nullif",
                                      "greatest", "least", "lag", "lead")) &&
           are_whole(call, 0, visits_left);
}

static bool is_whole(const sql_expr *expr, int *visits_left)
{
    if (--*visits_left < 0)
        return false;
    expr = sql_definition(expr);
    switch (expr->kind) {
    case SQL_COLUMN:
        return expr->origin.column && holds_integers(expr->origin.column);
    case SQL_NUMBER:
        return !strpbrk(expr->text, ".eE");
    case SQL_CAST:
        return is_integer_type(expr->text);
    case SQL_CASE:
        return case_is_whole(expr, visits_left);
    case SQL_CALL:
        return call_is_whole(expr, visits_left);
    case SQL_SUBQUERY:
        return expr->subquery && expr->subquery->outputs.count == 1 &&
               is_whole(expr->subquery->outputs.items[0].expr, visits_left);
    case SQL_OPERATOR:
        if (text_in(expr->text, SQL_WORDS("+", "-", "*", "/", "%")))
            return are_whole(expr, 0, visits_left);
        return text_in(expr->text, SQL_WORDS("=", "<>", "<", ">", "<=", ">="));
    case SQL_NULL:
    case SQL_IN:
    case SQL_LIKE:
    case SQL_BETWEEN:
    case SQL_IS_NULL:
    case SQL_AND:
    case SQL_OR:
        return true; /* where a test can be added up, it is 0 or 1 */
    default:
        return false;
    }
}

static bool is_grouping(const sql_expr *expr)
{
    while (expr->parent)
        expr = expr->parent;
    for (size_t i = 0; i < expr->select->group_by.count; i++)
        if (sql_behind_alias(expr->select->group_by.items[i]) == expr)
            return true;
    return expr->clause == SQL_IN_GROUP_BY;
}

/* Decades, quarters and the middle row of a list are found by dropping a fraction. */
static bool is_meant(const sql_expr *division)
{
    const sql_expr *round_it = division->parent;
    const sql_expr *divisor = division->args.items[1];
    if (expr_calls(round_it,
                   SQL_WORDS("floor", "trunc", "date", "datetime", "strftime", "to_timestamp")) ||
        (round_it && round_it->kind == SQL_CAST && is_integer_type(round_it->text)))
        return true;
    if (divisor->kind != SQL_NUMBER)
        return false;
    for (size_t i = 0; sql_is_operator(round_it, "*") && i < round_it->args.count; i++)
        if (round_it->args.items[i]->kind == SQL_NUMBER &&
            text_equal(round_it->args.items[i]->text, divisor->text))
            return true;
    bool picks_rows = division->clause == SQL_IN_LIMIT ||
                      (division->clause == SQL_IN_WHERE && text_equal(divisor->text, "2")) ||
                      (division->select->parent && text_equal(divisor->text, "2"));
    return picks_rows || is_grouping(division) || division->args.items[0]->kind == SQL_NUMBER;
}

static look_outcome look_for_remainder(const sql_answer *answer, const sql_expr *division)
{
    const sql_query *query = answer->query;
    AUTO_FREE char *test = text_format("(%.*s) %% nullif(%.*s, 0) <> 0",
                                       SQL_TEXT(query, division->args.items[0]->span),
                                       SQL_TEXT(query, division->args.items[1]->span));
    bool is_of_groups = expr_contains(division, expr_is_group_aggregate);
    /* A condition's own outcome must not decide which rows are looked at. */
    sql_select unfiltered = *division->select;
    if (division->clause == SQL_IN_WHERE)
        unfiltered.where = NULL;
    return look_in_select(&answer->looker, query, &unfiltered,
                          is_of_groups ? (look_for){.having = test} : (look_for){.where = test});
}

void doubt_division(const sql_answer *answer, doubt_list *found)
{
    const sql_query *query = answer->query;
    for (size_t i = 0; query->dialect->divides_integers && i < query->exprs.count; i++) {
        const sql_expr *each = query->exprs.items[i];
        if (!sql_is_operator(each, "/") || each->args.count != 2 ||
            !are_whole(each, 0, &(int){VISITS_MAX}) || is_meant(each) ||
            look_for_remainder(answer, each) == LOOK_NOTHING)
            continue;
        doubt_add(found, DOUBT_INTEGER_DIVISION,
                  "%s divides whole numbers, so the database drops the fraction: 3 / 4 gives 0. To "
                  "keep it, multiply by 1.0 before dividing.",
                  excerpt_of(query, each->span).text);
        return;
    }
}
