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

/* One test of whether an expression gives whole numbers. */
typedef struct {
    const sql_dialect *language;
    int visits_left;
    bool needs_look; /* only the rows can tell */
} typing;

/* SQLite keeps 1.5 in a column that is declared INTEGER, and 2 as an integer in a NUMERIC one. */
static bool holds_integers(const catalog_column *column, typing *self)
{
    bool is_declared = is_integer_type(column->type);
    for (size_t i = 0; i < column->samples.count; i++)
        is_declared &= !strchr(column->samples.items[i], '.');
    if (is_declared || !self->language->has_loose_types)
        return is_declared;
    self->needs_look = true;
    for (const char *const *real = SQL_WORDS("real", "floa", "doub"); *real; real++)
        if (column->type && strcasestr(column->type, *real))
            return false;
    return true;
}

/* PostgreSQL adds these up as decimals. */
static bool is_bigint(const sql_expr *expr, typing *self)
{
    expr = sql_definition(expr);
    if (expr->kind == SQL_CAST)
        return text_in(expr->text, SQL_WORDS("bigint", "int8"));
    if (expr->kind == SQL_COLUMN)
        return expr->origin.column && text_equal(expr->origin.column->type, "bigint");
    bool found = expr_calls(expr, SQL_WORDS("count", "sum", "row_number", "rank"));
    for (size_t i = 0; !found && i < expr->args.count && --self->visits_left > 0; i++)
        found = !expr_is_test_of_choice(expr, i) && is_bigint(expr->args.items[i], self);
    return found;
}

static bool is_whole(const sql_expr *expr, typing *self);

static bool are_whole(const sql_expr *expr, typing *self)
{
    for (size_t i = 0; i < expr->args.count; i++)
        if (!is_whole(expr->args.items[i], self))
            return false;
    return expr->args.count > 0;
}

static bool case_is_whole(const sql_expr *choice, typing *self)
{
    for (size_t i = 0; i < choice->args.count; i++)
        if (!expr_is_test_of_choice(choice, i) && !is_whole(choice->args.items[i], self))
            return false;
    return true;
}

static bool call_is_whole(const sql_expr *call, typing *self)
{
    if (expr_calls(call, SQL_WORDS("count", "length", "char_length", "row_number", "rank")))
        return true;
    if (sql_is_call(call, "iif"))
        return case_is_whole(call, self);
    if (sql_is_call(call, "sum") && call->args.count == 1 && !self->language->has_loose_types &&
        is_bigint(call->args.items[0], self))
        return false;
    return expr_calls(call, SQL_WORDS("sum", "min", "max", "abs", "coalesce", "ifnull", "nullif",
                                      "greatest", "least", "lag", "lead")) &&
           are_whole(call, self);
}

static bool is_whole(const sql_expr *expr, typing *self)
{
    if (--self->visits_left < 0)
        return false;
    expr = sql_definition(expr);
    switch (expr->kind) {
    case SQL_COLUMN:
        return expr->origin.column && holds_integers(expr->origin.column, self);
    case SQL_NUMBER:
        return !strpbrk(expr->text, ".eE");
    case SQL_CAST:
        return is_integer_type(expr->text);
    case SQL_CASE:
        return case_is_whole(expr, self);
    case SQL_CALL:
        return call_is_whole(expr, self);
    case SQL_SUBQUERY:
        return expr->subquery && expr->subquery->outputs.count == 1 &&
               is_whole(expr->subquery->outputs.items[0].expr, self);
    case SQL_OPERATOR:
        if (text_in(expr->text, SQL_WORDS("+", "-", "*", "/", "%")))
            return are_whole(expr, self);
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
    AUTO_FREE char *quotient =
        text_format("(%.*s) / nullif(%.*s, 0)", SQL_TEXT(query, division->args.items[0]->span),
                    SQL_TEXT(query, division->args.items[1]->span));
    AUTO_FREE char *test = text_format("abs(1.0 * %s - %s) > 1e-9", quotient, quotient);
    bool is_of_groups = expr_contains(division, expr_is_group_aggregate);
    /* A condition's own outcome must not decide which rows are looked at. */
    sql_select unfiltered = *division->select;
    if (division->clause == SQL_IN_WHERE)
        unfiltered.where = NULL;
    return look_in_select(&answer->looker, query, &unfiltered,
                          is_of_groups ? (look_for){.having = test} : (look_for){.where = test});
}

static bool drops_fraction(const sql_answer *answer, const sql_expr *division)
{
    typing types = {.language = answer->query->dialect, .visits_left = VISITS_MAX};
    if (!are_whole(division, &types) || is_meant(division))
        return false;
    look_outcome remainder = look_for_remainder(answer, division);
    return remainder == LOOK_FOUND || (remainder == LOOK_UNKNOWN && !types.needs_look);
}

void doubt_division(const sql_answer *answer, doubt_list *found)
{
    const sql_query *query = answer->query;
    for (size_t i = 0; query->dialect->divides_integers && i < query->exprs.count; i++) {
        const sql_expr *each = query->exprs.items[i];
        if (!sql_is_operator(each, "/") || each->args.count != 2 || !drops_fraction(answer, each))
            continue;
        doubt_add(found, DOUBT_INTEGER_DIVISION,
                  "%s divides whole numbers, so the database drops the fraction: 3 / 4 gives 0. To "
                  "keep it, multiply by 1.0 before dividing.",
                  excerpt_of(query, each->span).text);
        return;
    }
}
