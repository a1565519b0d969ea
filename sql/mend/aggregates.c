#include "sql/mend/aggregates.h"
#include "common/memory.h"
#include "common/text.h"
#include <strings.h>

static bool is_plain_aggregate(const sql_expr *expr)
{
    return expr->is_aggregate && !expr->is_windowed;
}

static bool holds_aggregate(const sql_expr *expr)
{
    if (is_plain_aggregate(expr))
        return true;
    if (expr->output && !expr->source)
        return holds_aggregate(expr->output->expr);
    for (size_t i = 0; i < expr->args.count; i++)
        if (holds_aggregate(expr->args.items[i]))
            return true;
    return false;
}

/* SELECT max(count(*)) ... GROUP BY x asks for the largest of the groups' counts. */
static void mend_nesting(mender *self, const sql_select *select)
{
    if (select->items.count != 1 || select->group_by.count == 0 || select->order_by.count > 0)
        return;
    const sql_expr *outer = select->items.items[0].expr;
    if (!is_plain_aggregate(outer) || outer->args.count != 1 || outer->is_distinct ||
        outer->modifiers.count > 0 || !holds_aggregate(outer->args.items[0]))
        return;
    const sql_output *item = &select->items.items[0];
    size_t item_end = item->alias.text ? item->alias.span.end : outer->span.end;
    AUTO_FREE char *value = mender_unused_name(self, "group_value");
    AUTO_FREE char *groups = mender_unused_name(self, "per_group");
    if (!sql_replace(&self->edits, (sql_span){select->span.start, item_end},
                     "SELECT %.*s(%s)%.*s FROM (SELECT %.*s AS %s",
                     SQL_TEXT(self, outer->name.span), value,
                     SQL_TEXT(self, ((sql_span){outer->span.end, item_end})),
                     SQL_TEXT(self, outer->args.items[0]->span), value))
        return;
    sql_replace(&self->edits, SQL_AT(select->span.end), ") AS %s", groups);
    mender_say(self, "worked out %.*s for each group first, and then its %s",
               SQL_TEXT(self, outer->args.items[0]->span), outer->text);
}

static void append_term(const mender *self, buffer *out, const sql_expr *term)
{
    buffer_printf(out, term->kind == SQL_OR ? "%s(%.*s)" : "%s%.*s", out->size ? " AND " : "",
                  SQL_TEXT(self, term->span));
}

/* The word `first` of a clause after FROM, or else the token that follows the SELECT. */
static const sql_token *clause_token(const mender *self, const sql_select *select,
                                     const char *const *first)
{
    const sql_token *token = sql_token_at(self->tokens, select->from.end);
    while (token->span.start < select->span.end && !sql_token_in(token, first))
        token = token->partner + 1;
    return token;
}

static bool is_grouped(const sql_select *select, const sql_expr *column)
{
    for (size_t i = 0; i < select->group_by.count; i++) {
        const sql_expr *key = select->group_by.items[i];
        if (key->output && !key->source)
            key = key->output->expr;
        if (key->kind == SQL_COLUMN && key->source == column->source &&
            strcasecmp(key->name.text, column->name.text) == 0)
            return true;
    }
    return false;
}

static bool reads_single_rows(const sql_expr *expr)
{
    if (expr->kind == SQL_COLUMN && expr->source)
        return !is_grouped(expr->select, expr);
    for (size_t i = 0; !is_plain_aggregate(expr) && i < expr->args.count; i++)
        if (reads_single_rows(expr->args.items[i]))
            return true;
    return false;
}

/* With a GROUP BY, a condition on an aggregate is about the groups, unless it reads single rows
 * too, as `price > avg(price)` does. */
static void mend_where(mender *self, const sql_select *select)
{
    if (!select->where || select->group_by.count == 0 || select->sources.count == 0 ||
        !holds_aggregate(select->where))
        return;
    sql_exprs terms = sql_conditions(select);
    AUTO_BUFFER buffer of_rows = {0};
    AUTO_BUFFER buffer of_groups = {0};
    bool is_mixed = false;
    for (size_t i = 0; i < terms.count; i++) {
        const sql_expr *term = terms.items[i];
        if (term->clause != SQL_IN_WHERE)
            continue;
        is_mixed |= holds_aggregate(term) && reads_single_rows(term);
        append_term(self, holds_aggregate(term) ? &of_groups : &of_rows, term);
    }
    free(terms.items);
    if (select->having)
        append_term(self, &of_groups, select->having);

    const sql_token *group = clause_token(self, select, SQL_WORDS("group"));
    const sql_token *having = clause_token(
        self, select, SQL_WORDS("having", "window", "order", "limit", "offset", "fetch"));
    const sql_token *tail =
        clause_token(self, select, SQL_WORDS("window", "order", "limit", "offset", "fetch"));
    if (is_mixed || having <= group)
        return;
    if (sql_replace(&self->edits, (sql_span){select->from.end, tail[-1].span.end},
                    "%s%s %.*s HAVING %s", of_rows.size ? " WHERE " : "", buffer_text(&of_rows),
                    SQL_TEXT(self, ((sql_span){group->span.start, having[-1].span.end})),
                    buffer_text(&of_groups)))
        mender_say(self, "moved a condition on an aggregate from WHERE to HAVING");
}

void mend_aggregates(mender *self)
{
    for (size_t i = 0; i < self->query->selects.count && self->edits.count == 0; i++) {
        mend_where(self, self->query->selects.items[i]);
        if (self->edits.count == 0)
            mend_nesting(self, self->query->selects.items[i]);
    }
}
