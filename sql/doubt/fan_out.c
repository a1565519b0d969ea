/* A sum or an average in which a join repeats the rows that are added up. The join may be in the
 * aggregate's own FROM, or in a subquery, a CTE or a view that passes its rows on to there. */
#include "sql/doubt/repeats.h"
#include "sql/doubt/rules.h"
#include <stdlib.h>

enum { NESTING_MAX = 6, SOURCES_MAX = 8 * sizeof(source_set) };

/* One SELECT on the way from the aggregate to the tables. */
typedef struct {
    const sql_query *query; /* the answer's, or a view's */
    const sql_select *select;
    expr_list amounts; /* its columns whose values are added up */
    expr_list fixed;   /* what has one value within each total */
    int depth;
} level;

static void level_release(level *self)
{
    free(self->amounts.items);
    free(self->fixed.items);
}

#define AUTO_LEVEL __attribute__((cleanup(level_release)))

/* What only decides whether to add is no amount, so a sum of tests, which counts joined rows, has
 * none. */
static void add_amounts(level *self, const sql_expr *expr)
{
    if (expr->kind == SQL_COLUMN && expr->source && expr->source->select == self->select)
        *LIST_ADD(&self->amounts) = expr;
    bool is_arithmetic = expr->kind == SQL_OPERATOR &&
                         text_in(expr->text, SQL_WORDS("+", "-", "*", "/", "->>", "->"));
    if (!is_arithmetic && expr->kind != SQL_CALL && expr->kind != SQL_CAST &&
        expr->kind != SQL_CASE)
        return;
    for (size_t i = 0; i < expr->args.count; i++)
        if (!expr_is_test_of_choice(expr, i))
            add_amounts(self, expr->args.items[i]);
}

static source_set sources_added(const level *self)
{
    source_set added = 0;
    for (size_t i = 0; i < self->amounts.count; i++)
        added |= source_set_of(self->amounts.items[i]->source);
    return added;
}

/* A column that a star stands for has no text of its own. */
static void append_fixed(buffer *out, const sql_query *query, const sql_expr *expr)
{
    if (!expr->is_implicit) {
        buffer_printf(out, ", (%.*s)", SQL_TEXT(query, expr->span));
        return;
    }
    const sql_source *source = expr->source;
    buffer_printf(out, ", %.*s.%s",
                  SQL_TEXT(query, source->alias.text ? source->alias.span : source->name.span),
                  source->table ? expr->origin.column->sql_name : expr->name.text);
}

/* The condition under which a row changes the total. */
static char *counting_rows(const sql_query *query, const sql_expr *total)
{
    const sql_expr *amount = total->args.items[0];
    bool may_add_zero =
        !sql_is_call(total, "avg") &&
        (amount->kind == SQL_CASE || expr_calls(amount, SQL_WORDS("coalesce", "ifnull", "iif")));
    buffer out = {0};
    buffer_printf(&out, "(%.*s) %s", SQL_TEXT(query, amount->span),
                  may_add_zero ? "<> 0" : "IS NOT NULL");
    for (size_t i = 0; !total->is_windowed && i < total->modifiers.count; i++)
        buffer_printf(&out, " AND (%.*s)", SQL_TEXT(query, total->modifiers.items[i]->span));
    return buffer_take(&out);
}

static look_outcome look_for_repeats(const sql_answer *answer, const sql_expr *total,
                                     const level *at)
{
    sql_select ungrouped = *at->select;
    ungrouped.group_by.count = 0;
    source_set added = sources_added(at);
    AUTO_BUFFER buffer groups = {0};
    for (size_t i = 0; i < ungrouped.sources.count; i++)
        if ((added & source_set_of(ungrouped.sources.items[i])) &&
            !repeats_append_identity(&groups, at->query, ungrouped.sources.items[i]))
            return LOOK_UNKNOWN;
    for (size_t i = 0; i < at->fixed.count; i++)
        if (at->fixed.items[i]->kind == SQL_COLUMN || at->fixed.items[i]->args.count > 0)
            append_fixed(&groups, at->query, at->fixed.items[i]);
    AUTO_FREE char *counts = at->depth == 0 ? counting_rows(at->query, total) : NULL;
    return look_in_select(&answer->looker, at->query, &ungrouped,
                          (look_for){counts, groups.data, "count(*) > 1"});
}

static const char *name_of(const sql_source *source)
{
    if (source->table)
        return source->table->name;
    return source->label ? source->label : "a subquery";
}

static void check_join(const sql_answer *answer, const sql_expr *total, const level *at,
                       doubt_list *found)
{
    repetition by_keys = repeats_find(at->select, sources_added(at), &at->fixed);
    if (!by_keys.repeater)
        return;
    look_outcome repeats = look_for_repeats(answer, total, at);
    if (repeats == LOOK_NOTHING || (repeats == LOOK_UNKNOWN && !by_keys.is_child))
        return;
    /* A SELECT further out may filter the repeated rows away. */
    bool is_sure = repeats == LOOK_FOUND && at->depth == 0;
    const char *other = name_of(by_keys.repeater);
    doubt_add(found, DOUBT_FAN_OUT,
              "%s %s some rows of %s more than once, because the join repeats each for every "
              "matching row of %s. To take each once, aggregate %s in a subquery before the join, "
              "or test it with EXISTS.",
              excerpt_of(answer->query, total->span).text, is_sure ? "takes" : "may take",
              name_of(at->amounts.items[0]->source), other, other);
}

/* What the SELECT behind a column's source gives for it. */
static const sql_expr *given_for(const sql_expr *column, const sql_select *inner)
{
    if (column->output)
        return column->output->expr;
    const catalog_table *view = column->source->table;
    if (!view || !column->origin.column || view->columns.count != inner->outputs.count)
        return NULL;
    return inner->outputs.items[column->origin.column - view->columns.items].expr;
}

/* Whether the column helps to part the totals, or picks rows by one value. */
static bool narrows(const level *at, const sql_expr *column)
{
    for (const sql_expr *within = column; within; within = within->parent)
        for (size_t i = 0; i < at->fixed.count; i++)
            if (at->fixed.items[i] == within)
                return true;
    return sql_is_operator(column->parent, "=");
}

static void check_level(const sql_answer *answer, const sql_expr *total, const level *at,
                        doubt_list *found);

static void check_within(const sql_answer *answer, const sql_expr *total, const level *at,
                         doubt_list *found)
{
    const sql_source *source = at->amounts.items[0]->source;
    AUTO_QUERY sql_query *view =
        source->table ? sql_resolve(source->table->definition, at->query->catalog) : NULL;
    const sql_select *select = view && sql_is_resolved(view) ? view->root : source->subquery;
    if (!select || !repeats_passes_rows_on(select) || select->sources.count > SOURCES_MAX)
        return;
    AUTO_LEVEL level inner = {view ? view : at->query, select, .depth = at->depth + 1};
    for (size_t i = 0; i < at->amounts.count; i++) {
        const sql_expr *given = given_for(at->amounts.items[i], select);
        if (given)
            add_amounts(&inner, given);
    }
    for (size_t i = 0; i < at->query->exprs.count; i++) {
        const sql_expr *each = at->query->exprs.items[i];
        bool is_fixed = each->kind == SQL_COLUMN && each->source == source && narrows(at, each);
        const sql_expr *given = is_fixed ? given_for(each, select) : NULL;
        if (given)
            *LIST_ADD(&inner.fixed) = given;
    }
    check_level(answer, total, &inner, found);
}

static void check_level(const sql_answer *answer, const sql_expr *total, const level *at,
                        doubt_list *found)
{
    if (at->amounts.count == 0)
        return;
    check_join(answer, total, at, found);
    bool has_one_source = sources_added(at) == source_set_of(at->amounts.items[0]->source);
    if (has_one_source && at->depth < NESTING_MAX && !doubts_have(found, DOUBT_FAN_OUT))
        check_within(answer, total, at, found);
}

static void check_total(const sql_answer *answer, const sql_expr *total, doubt_list *found)
{
    const sql_select *select = total->select;
    AUTO_LEVEL level top = {.query = answer->query, .select = select};
    add_amounts(&top, total->args.items[0]);
    for (size_t i = 0; i < select->group_by.count; i++)
        *LIST_ADD(&top.fixed) = sql_behind_alias(select->group_by.items[i]);
    for (size_t i = 0; total->is_windowed && i < total->modifiers.count; i++)
        *LIST_ADD(&top.fixed) = total->modifiers.items[i];
    check_level(answer, total, &top, found);
}

void doubt_fan_out(const sql_answer *answer, doubt_list *found)
{
    const sql_exprs *all = &answer->query->exprs;
    for (size_t i = 0; i < all->count && !doubts_have(found, DOUBT_FAN_OUT); i++) {
        const sql_expr *each = all->items[i];
        if (expr_calls(each, SQL_WORDS("sum", "avg", "total")) && !each->is_distinct &&
            each->args.count == 1 && !(each->is_windowed && each->select->is_aggregated))
            check_total(answer, each, found);
    }
}
