#include "sql/mend/structure.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/mend/phrasebook.h"

static void name_subqueries(mender *self)
{
    for (size_t i = 0; i < self->query->sources.count && self->edits.count == 0; i++) {
        const sql_source *source = self->query->sources.items[i];
        if (source->kind != SQL_DERIVED || source->alias.text)
            continue;
        AUTO_FREE char *alias = mender_unused_name(self, "subquery");
        sql_replace(&self->edits, SQL_AT(source->body.end), " AS %s", alias);
        mender_say(self, "gave a subquery the alias that it needs");
    }
}

/* HAVING total > 10, where `total` is an output. */
static void spell_out_alias(mender *self, const sql_expr *column)
{
    const sql_select *select = column->select;
    if (column->fault != SQL_UNKNOWN_COLUMN || column->qualifier.text || column->is_implicit ||
        column->clause == SQL_IN_OUTPUT)
        return;
    for (size_t i = 0; i < select->items.count; i++) {
        const sql_output *item = &select->items.items[i];
        if (!sql_same_name(self->language, item->alias.text, column->name.text))
            continue;
        AUTO_FREE char *definition = mender_operand(self, item->expr);
        if (sql_replace(&self->edits, column->span, "%s", definition))
            mender_say(self, "wrote out %.*s where an alias may not stand",
                       SQL_TEXT(self, column->span));
    }
}

/* (SELECT ... LIMIT 1) UNION (SELECT ... LIMIT 1) */
static void unbracket_arm(mender *self, const sql_select *arm)
{
    const sql_token *before = sql_token_at(self->tokens, arm->span.start) - 1;
    bool is_bracketed =
        sql_token_is(before, "(") && before->partner == sql_token_at(self->tokens, arm->span.end);
    if (is_bracketed && sql_replace(&self->edits, before->span, "SELECT * FROM ("))
        mender_say_respelt(self, "a SELECT in parentheses");
}

/* `x > ALL (...)` holds when there is nothing to compare with, and `x > ANY (...)` does not. */
static void respell_quantifier(mender *self, const sql_expr *expr)
{
    if (expr->kind != SQL_OTHER || !expr->subquery || expr->args.count != 1)
        return;
    const sql_token *symbol = sql_token_at(self->tokens, expr->args.items[0]->span.end);
    while (sql_token_is(symbol, ")"))
        symbol++;
    if (symbol->kind != SQL_TOKEN_SYMBOL ||
        !sql_token_in(symbol + 1, SQL_WORDS("all", "any", "some")))
        return;
    bool is_all = sql_token_is(symbol + 1, "all");
    sql_span words = {symbol->span.start, symbol[1].span.end};
    bool is_mended = false;
    if (sql_token_in(symbol, is_all ? SQL_WORDS("<>", "!=") : SQL_WORDS("="))) {
        is_mended = sql_replace(&self->edits, words, is_all ? "NOT IN" : "IN");
    } else if (sql_token_in(symbol, SQL_WORDS("<", "<=", ">", ">="))) {
        AUTO_FREE char *value = mender_operand(self, expr->args.items[0]);
        AUTO_FREE char *list = mender_unused_name(self, "compared");
        is_mended = sql_replace(&self->edits, expr->span,
                                "coalesce(%s %s (WITH %s(v) AS %.*s SELECT %s(v) FROM %s), %s%s)",
                                value, symbol->text, list,
                                SQL_TEXT(self, ((sql_span){symbol[2].span.start, expr->span.end})),
                                is_all == (symbol->text[0] == '>') ? "max" : "min", list,
                                is_all ? value : "0", is_all ? " IS NOT NULL" : "");
    }
    if (is_mended)
        mender_say_respelt(self, is_all ? "ALL" : "ANY");
}

void mend_structure(mender *self)
{
    const phrasebook *book = phrasebook_of(self->language);
    const sql_query *query = self->query;
    if (self->language->subquery_needs_alias)
        name_subqueries(self);
    for (size_t i = 0; i < query->exprs.count && self->edits.count == 0; i++) {
        spell_out_alias(self, query->exprs.items[i]);
        if (book->lacks_quantifiers)
            respell_quantifier(self, query->exprs.items[i]);
    }
    for (size_t i = 0; i < query->selects.count && book->lacks_bracketed_arms; i++) {
        const sql_select *select = query->selects.items[i];
        if (select->left) {
            unbracket_arm(self, select->left);
            unbracket_arm(self, select->right);
        }
    }
}
