#include "sql/inspect.h"
#include "common/text.h"

bool sql_is_call(const sql_expr *expr, const char *name)
{
    return expr && expr->kind == SQL_CALL && text_equal(expr->text, name);
}

bool sql_is_operator(const sql_expr *expr, const char *symbol)
{
    return expr && expr->kind == SQL_OPERATOR && text_equal(expr->text, symbol);
}

const sql_expr *sql_definition(const sql_expr *expr)
{
    while (expr->output)
        expr = expr->output->expr;
    return expr;
}

const sql_expr *sql_enclosing_aggregate(const sql_expr *expr)
{
    const sql_expr *above = expr->parent;
    while (above && !above->is_aggregate)
        above = above->parent;
    return above;
}

static void add_terms(sql_exprs *terms, sql_expr *condition)
{
    if (condition && condition->kind != SQL_AND)
        *LIST_ADD(terms) = condition;
    for (size_t i = 0; condition && condition->kind == SQL_AND && i < condition->args.count; i++)
        add_terms(terms, condition->args.items[i]);
}

sql_exprs sql_conditions(const sql_select *select)
{
    sql_exprs terms = {0};
    for (size_t i = 0; i < select->joins.count; i++)
        add_terms(&terms, select->joins.items[i].on);
    add_terms(&terms, select->where);
    return terms;
}

bool sql_is_link(const sql_expr *expr)
{
    if (!sql_is_operator(expr, "=") || expr->args.count != 2)
        return false;
    const sql_expr *left = expr->args.items[0];
    const sql_expr *right = expr->args.items[1];
    return left->kind == SQL_COLUMN && right->kind == SQL_COLUMN && left->source && right->source &&
           left->source != right->source;
}

bool sql_origin_is_key(sql_origin stored)
{
    if (text_list_has(&stored.table->primary_key, stored.column->name))
        return true;
    for (size_t i = 0; i < stored.table->foreign_keys.count; i++)
        if (text_list_has(&stored.table->foreign_keys.items[i].columns, stored.column->name))
            return true;
    return false;
}
