/* NULLs that pass for an answer: at the top of a ranking, or as the total of no rows. */
#include "sql/doubt/rules.h"
#include <string.h>

enum { DEPTH_MAX = 8 };

static bool same_text(const sql_query *query, const sql_expr *one, const sql_expr *other)
{
    size_t size = one->span.end - one->span.start;
    if (one->kind == SQL_COLUMN && other->kind == SQL_COLUMN && one->origin.column)
        return one->source == other->source && one->origin.column == other->origin.column;
    return one == other ||
           (!one->is_implicit && size == other->span.end - other->span.start &&
            memcmp(query->text + one->span.start, query->text + other->span.start, size) == 0);
}

static bool outputs_match(const sql_answer *answer)
{
    const sql_select *root = answer->query->root;
    return !root->is_open && root->outputs.count == table_column_count(answer->rows);
}

static look_outcome null_in_first_row(const sql_answer *answer, const sql_select *select,
                                      const sql_expr *key)
{
    if (select != answer->query->root || !outputs_match(answer))
        return LOOK_UNKNOWN;
    if (table_row_count(answer->rows) == 0)
        return LOOK_NOTHING;
    for (size_t i = 0; i < select->outputs.count; i++)
        if (same_text(answer->query, select->outputs.items[i].expr, key))
            return table_cell(answer->rows, 0, i).kind == CELL_NULL ? LOOK_FOUND : LOOK_NOTHING;
    return LOOK_UNKNOWN;
}

static bool may_be_null(const sql_expr *expr)
{
    const catalog_column *column = expr->origin.column;
    return expr->kind == SQL_COLUMN && (!column || (expr->source && expr->source->is_optional) ||
                                        (column->nullable && column->null_count != 0));
}

static bool ranks_null_first(const sql_answer *answer, const sql_select *select,
                             const sql_expr *key)
{
    look_outcome seen = null_in_first_row(answer, select, key);
    if (seen != LOOK_UNKNOWN)
        return seen == LOOK_FOUND;
    if (select->kind != SQL_PLAIN || sql_is_call(key, "count") || !expr_contains(key, may_be_null))
        return false;
    AUTO_FREE char *is_null = text_format("(%.*s) IS NULL", SQL_TEXT(answer->query, key->span));
    seen = look_in_select(&answer->looker, answer->query, select,
                          select->is_aggregated ? (look_for){.having = is_null}
                                                : (look_for){.where = is_null});
    if (seen != LOOK_UNKNOWN)
        return seen == LOOK_FOUND;
    bool reads_every_row = select->sources.count == 1 && !select->where && !select->having;
    return reads_every_row && key->origin.column && key->source == key->origin.source &&
           key->origin.column->null_count > 0;
}

void doubt_null_order(const sql_answer *answer, doubt_list *found)
{
    for (size_t i = 0; i < answer->query->selects.count; i++) {
        const sql_select *select = answer->query->selects.items[i];
        const sql_order *first = select->order_by.count > 0 ? select->order_by.items : NULL;
        if (!select->limit || !first || !first->nulls_first || first->places_nulls)
            continue;
        const sql_expr *key = sql_behind_alias(first->expr);
        if (!ranks_null_first(answer, select, key))
            continue;
        doubt_add(found, DOUBT_NULL_ORDER,
                  "Rows that have no value for %s sort first, so LIMIT keeps them in place of the "
                  "%s. Leave them out with IS NOT NULL.",
                  key->is_implicit ? key->name.text : excerpt_of(answer->query, key->span).text,
                  first->is_descending ? "highest" : "lowest");
        return;
    }
}

/* A count of no rows is truly 0, so it is none of these. */
static const sql_expr *find_total(const sql_expr *expr, int depth)
{
    expr = sql_definition(expr);
    if (expr_is_group_aggregate(expr))
        return expr->select->group_by.count == 0 && !sql_is_call(expr, "count") ? expr : NULL;
    if (depth == DEPTH_MAX)
        return NULL;
    if (expr->kind == SQL_SUBQUERY && expr->subquery && expr->subquery->outputs.count == 1)
        return find_total(expr->subquery->outputs.items[0].expr, depth + 1);
    const sql_expr *total = NULL;
    for (size_t i = 0; !total && i < expr->args.count && i < 2; i++)
        total = find_total(expr->args.items[i], depth + 1);
    return total;
}

void doubt_empty_aggregates(const sql_answer *answer, doubt_list *found)
{
    if (table_row_count(answer->rows) != 1 || !outputs_match(answer))
        return;
    const sql_query *query = answer->query;
    for (size_t i = 0; i < query->root->outputs.count; i++) {
        double number;
        bool is_null = table_cell(answer->rows, 0, i).kind == CELL_NULL;
        bool is_zero = table_cell_number(answer->rows, 0, i, &number) && number == 0;
        const sql_expr *total =
            is_null || is_zero ? find_total(query->root->outputs.items[i].expr, 0) : NULL;
        if (!total)
            continue;
        look_outcome rows = look_in_select(&answer->looker, query, total->select, (look_for){0});
        if (rows == LOOK_NOTHING)
            doubt_add(found, DOUBT_NOTHING_AGGREGATED,
                      "No row meets the query's conditions, so %s was taken over nothing: its %s "
                      "is not a measured value.",
                      excerpt_of(query, total->span).text, is_null ? "null" : "0");
        else if (is_null && total == sql_definition(query->root->outputs.items[i].expr) &&
                 (rows == LOOK_UNKNOWN || expr_calls(total, SQL_WORDS("sum", "avg", "min", "max"))))
            doubt_add(found, DOUBT_NOTHING_AGGREGATED,
                      "%s is null because no row with a value meets the query's conditions.",
                      excerpt_of(query, total->span).text);
        if (doubts_have(found, DOUBT_NOTHING_AGGREGATED))
            return;
    }
}
