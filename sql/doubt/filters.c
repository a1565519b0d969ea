#include "sql/doubt/filters.h"
#include "sql/doubt/rules.h"
#include <stdlib.h>

/* From the least to the most. */
typedef enum { FILTER_IGNORED, FILTER_OVERRIDDEN, FILTER_APPLIED } filter_use;

/* Reads `flag`, `NOT flag` and `flag = false` alike: gives the flag, and flips *is_true. */
static const sql_expr *plain_test(const sql_expr *test, bool *is_true)
{
    if (test->kind == SQL_NOT) {
        *is_true = !*is_true;
        return plain_test(test->args.items[0], is_true);
    }
    const sql_expr *right = test->args.count == 2 ? test->args.items[1] : NULL;
    if (!right || right->kind != SQL_BOOLEAN ||
        !(sql_is_operator(test, "=") || sql_is_operator(test, "is")))
        return test;
    *is_true = *is_true == text_equal(right->text, "true");
    return test->args.items[0];
}

static bool is_same(const sql_expr *owners, const sql_expr *written, const sql_source *source)
{
    if (owners->kind != written->kind)
        return false;
    if (owners->kind == SQL_COLUMN)
        return written->origin.source == source && written->origin.column == owners->origin.column;
    bool same = owners->is_negated == written->is_negated &&
                owners->args.count == written->args.count &&
                (owners->text == written->text || text_equal(owners->text, written->text));
    for (size_t i = 0; same && i < owners->args.count; i++)
        same = is_same(owners->args.items[i], written->args.items[i], source);
    return same;
}

static bool names_column(const sql_expr *term, const catalog_column *column)
{
    bool names = term->origin.column == column;
    for (size_t i = 0; !names && i < term->args.count; i++)
        names = names_column(term->args.items[i], column);
    return names;
}

/* sum(total * rate) does not choose rows, as sum(CASE WHEN total < 0 ...) does. */
static bool is_only_added_up(const sql_expr *column)
{
    const sql_expr *at = column->parent;
    while (at && (at->kind == SQL_CAST || sql_is_operator(at, "*") || sql_is_operator(at, "/") ||
                  sql_is_operator(at, "+") || sql_is_operator(at, "-")))
        at = at->parent;
    return at && (sql_is_call(at, "sum") || sql_is_call(at, "avg"));
}

static bool is_tested(const sql_expr *column)
{
    if (is_only_added_up(column))
        return false;
    return column->clause == SQL_IN_WHERE || column->clause == SQL_IN_ON ||
           column->clause == SQL_IN_GROUP_BY ||
           (column->parent && column->parent->kind != SQL_STAR);
}

/* The ON of an outer join removes no row from the side that the join keeps. */
static bool keeps_every_row(const sql_expr *expr)
{
    if (expr->clause != SQL_IN_ON || !expr->source || expr->source->select != expr->select)
        return false;
    const sql_expr *whole = expr;
    while (whole->parent)
        whole = whole->parent;
    for (size_t i = 0; i < expr->select->joins.count; i++) {
        const sql_join *join = &expr->select->joins.items[i];
        sql_join_kind keeping = expr->source->position < join->middle ? SQL_LEFT : SQL_RIGHT;
        if (join->on == whole)
            return join->kind == keeping || join->kind == SQL_FULL;
    }
    return false;
}

static filter_use use_of_term(const sql_query *query, const sql_source *source,
                              const sql_expr *term)
{
    bool is_wanted = true;
    const sql_expr *wanted = plain_test(term, &is_wanted);
    filter_use use = FILTER_IGNORED;
    for (size_t i = 0; i < query->exprs.count; i++) {
        const sql_expr *each = query->exprs.items[i];
        if (expr_contains(each, keeps_every_row))
            continue;
        bool is_true = true;
        bool is_condition = (each->clause == SQL_IN_WHERE || each->clause == SQL_IN_ON) &&
                            (!each->parent || each->parent->kind == SQL_AND);
        if (is_condition && is_same(wanted, plain_test(each, &is_true), source) &&
            is_true == is_wanted)
            return FILTER_APPLIED;
        if (each->kind == SQL_COLUMN && each->origin.source == source && each->origin.column &&
            is_tested(each) && names_column(term, each->origin.column))
            use = FILTER_OVERRIDDEN;
    }
    return use;
}

static filter_use use_of(const sql_query *query, const sql_source *source, const char *condition)
{
    AUTO_FREE char *text =
        text_format("SELECT 1 FROM %s WHERE %s", source->table->sql_name, condition);
    AUTO_QUERY sql_query *filter = sql_resolve(text, query->catalog);
    /* One that names what is gone or hidden cannot be applied, and must not be quoted. */
    if (!filter || !sql_is_resolved(filter) || !filter->root->where)
        return FILTER_OVERRIDDEN;
    sql_exprs terms = sql_conditions(filter->root);
    filter_use least = FILTER_APPLIED;
    for (size_t i = 0; i < terms.count; i++) {
        filter_use use = use_of_term(query, source, terms.items[i]);
        least = use < least ? use : least;
    }
    free(terms.items);
    return least;
}

void sql_check_filters(const sql_query *query, const source_notes *notes, text_list *applied,
                       doubt_list *found)
{
    for (size_t i = 0; i < notes->filters.count; i++) {
        const note_filter *filter = &notes->filters.items[i];
        for (size_t at = 0; filter->condition && at < query->sources.count; at++) {
            const sql_source *source = query->sources.items[at];
            if (!source->table || !text_equal(source->table->name, filter->table))
                continue;
            filter_use use = use_of(query, source, filter->condition);
            if (use == FILTER_APPLIED)
                *LIST_ADD(applied) = text_format("%s: %s", filter->table, filter->condition);
            else if (use == FILTER_IGNORED)
                doubt_add(found, DOUBT_FILTER_IGNORED,
                          "Questions about %s assume %s, and the query does not apply that, so it "
                          "includes rows that are normally left out.",
                          filter->table, filter->condition);
        }
    }
}
