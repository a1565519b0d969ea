#include "sql/result_origin.h"
#include "common/text.h"
#include "sql/inspect.h"
#include <string.h>
#include <strings.h>

/* These give back their first argument, or one of its values. */
static const char *const passing_calls[] = {
    "min",   "max", "coalesce", "ifnull",      "nullif",     "any_value", "mode",
    "round", "lag", "lead",     "first_value", "last_value", NULL};
static const char *const numbering_calls[] = {"row_number", "rank", "dense_rank", "ntile", NULL};
static const char *const date_part_calls[] = {"extract", "date_part", "strftime", "to_char", NULL};

static bool passes_its_argument(const sql_expr *expr)
{
    return expr->args.count > 0 && (expr->kind == SQL_CAST ||
                                    (expr->kind == SQL_CALL && text_in(expr->text, passing_calls)));
}

/* Seconds since 1970, or the parts of a difference such as age(), measure a length of time. */
static bool takes_date_part(const sql_expr *call)
{
    if (!text_in(call->text, date_part_calls) || call->args.count < 2)
        return false;
    const sql_expr *subject = sql_definition(call->args.items[!sql_is_call(call, "to_char")]);
    const char *part = call->args.items[0]->text;
    bool is_length = sql_is_operator(subject, "-") || sql_is_call(subject, "age") ||
                     text_equal(part, "epoch") || text_equal(part, "%s");
    return !is_length && !(subject->is_aggregate && !passes_its_argument(subject));
}

/* Past this, an expression is a recursive CTE's or not worth following. */
enum { DEPTH_MAX = 12 };

static column_origin origin_of(const sql_expr *written, int depth);

/* A sum of amounts is one, and so is the distance between two periods. */
static origin_kind kind_of_arithmetic(const sql_expr *expr, int depth)
{
    size_t periods = 0;
    for (size_t i = 0; i < expr->args.count; i++) {
        origin_kind kind = origin_of(expr->args.items[i], depth + 1).kind;
        if (kind == ORIGIN_AMOUNT)
            return ORIGIN_AMOUNT;
        periods += kind == ORIGIN_PERIOD;
    }
    return periods == 2 && sql_is_operator(expr, "-") ? ORIGIN_AMOUNT : ORIGIN_UNKNOWN;
}

static column_origin origin_of(const sql_expr *written, int depth)
{
    if (!written || depth > DEPTH_MAX)
        return (column_origin){0};
    if (written->origin.column)
        return (column_origin){sql_origin_is_key(written->origin) ? ORIGIN_KEY : ORIGIN_UNKNOWN,
                               written->origin.column->name};
    const sql_expr *expr = sql_definition(written);
    if (expr != written)
        return origin_of(expr, depth + 1);
    if (passes_its_argument(expr))
        return origin_of(expr->args.items[0], depth + 1);
    if (expr->kind == SQL_SUBQUERY && expr->subquery->outputs.count == 1)
        return origin_of(expr->subquery->outputs.items[0].expr, depth + 1);
    if (expr->kind == SQL_OPERATOR && strchr("+-*/", expr->text[0]) && !expr->text[1])
        return (column_origin){.kind = kind_of_arithmetic(expr, depth)};
    if (expr->kind != SQL_CALL)
        return (column_origin){0};
    if (text_in(expr->text, numbering_calls))
        return (column_origin){.kind = ORIGIN_KEY};
    if (takes_date_part(expr))
        return (column_origin){.kind = ORIGIN_PERIOD};
    return (column_origin){.kind = expr->is_aggregate ? ORIGIN_AMOUNT : ORIGIN_UNKNOWN};
}

static bool is_output(const sql_query *query, const sql_expr *expr, const sql_output *output)
{
    if (expr->output == output || sql_definition(expr) == sql_definition(output->expr))
        return true;
    if (expr->origin.column)
        return expr->origin.column == output->origin.column;
    size_t size = expr->span.end - expr->span.start;
    sql_span other = output->expr->span;
    return size == other.end - other.start &&
           strncasecmp(query->text + expr->span.start, query->text + other.start, size) == 0;
}

/* Whether `select` is ordered by an amount, or by a column of the result other than the first. */
static bool ranks(const sql_query *query, const sql_select *select)
{
    if (select->order_by.count == 0)
        return false;
    const sql_expr *key = select->order_by.items[0].expr;
    for (size_t i = 1; i < query->root->outputs.count; i++)
        if (is_output(query, key, &query->root->outputs.items[i]))
            return true;
    return origin_of(key, 0).kind == ORIGIN_AMOUNT;
}

/* The SELECT whose rows this one only passes on, or NULL. */
static const sql_select *passed_on(const sql_select *select)
{
    bool passes = select->sources.count == 1 && !select->is_aggregated;
    return passes ? select->sources.items[0]->subquery : NULL;
}

static bool aggregates_anywhere(const sql_query *query)
{
    for (size_t i = 0; i < query->selects.count; i++)
        if (query->selects.items[i]->is_aggregated)
            return true;
    return false;
}

result_origin sql_result_origin(const sql_query *query)
{
    result_origin found = {0};
    if (!query || query->root->is_open || query->root->kind != SQL_PLAIN)
        return found;
    for (size_t i = 0; i < query->root->outputs.count; i++) {
        column_origin column = origin_of(query->root->outputs.items[i].expr, 0);
        *LIST_ADD(&found.columns) = column;
        found.is_grouped |= column.kind == ORIGIN_AMOUNT && aggregates_anywhere(query);
    }
    found.is_ranked = ranks(query, query->root);
    const sql_select *select = query->root;
    for (int depth = 0; select && depth < DEPTH_MAX; depth++, select = passed_on(select)) {
        found.is_grouped |= select->is_aggregated;
        found.is_top |= select->limit && ranks(query, select);
    }
    return found;
}
