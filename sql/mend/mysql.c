#include "sql/mend/mysql.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/mend/pattern.h"
#include "sql/names.h"

/* On Linux a table's name must have its own case, and so must an alias. */
static void mend_case(mender *self)
{
    const sql_query *query = self->query;
    for (size_t i = 0; i < query->sources.count; i++) {
        const sql_source *source = query->sources.items[i];
        if (source->table && !text_equal(source->name.text, source->table->name) &&
            sql_replace(&self->edits, source->name.span, "%s", source->table->sql_name))
            mender_say(self, "read the table %.*s as %s", SQL_TEXT(self, source->name.span),
                       source->table->sql_name);
    }
    bool labels_are_final = self->edits.count == 0;
    for (size_t i = 0; labels_are_final && i < query->exprs.count; i++) {
        const sql_expr *expr = query->exprs.items[i];
        if (!expr->source || !expr->qualifier.text || !expr->source->label ||
            text_equal(expr->qualifier.text, expr->source->label))
            continue;
        AUTO_FREE char *label = mender_label(self, expr->source);
        if (sql_replace(&self->edits, expr->qualifier.span, "%s", label))
            mender_say(self, "read the table %.*s as %s", SQL_TEXT(self, expr->qualifier.span),
                       label);
    }
}

static void mend_double_quotes(mender *self)
{
    for (const sql_token *token = self->tokens->items; token->kind != SQL_TOKEN_END; token++) {
        if (token->quote != '"')
            continue;
        AUTO_FREE char *quoted = sql_quote(token->text, '`');
        if (sql_replace(&self->edits, token->span, "%s", quoted))
            mender_say_respelt(self, "names in double quotes");
    }
}

static bool is_text(const sql_expr *expr)
{
    if (sql_is_operator(expr, "||") && expr->args.count == 2)
        return is_text(expr->args.items[0]) || is_text(expr->args.items[1]);
    return expr->kind == SQL_STRING || sql_is_call(expr, "concat") ||
           pattern_has_type(expr, SQL_WORDS("char", "text"));
}

/* In `a = 'x' || b = 'y'` it is OR that was meant, and PostgreSQL's grammar refuses that. */
static void mend_pipes(mender *self)
{
    for (size_t i = 0; i < self->query->exprs.count; i++) {
        const sql_expr *expr = self->query->exprs.items[i];
        if (!sql_is_operator(expr, "||") || expr->args.count != 2 || !is_text(expr))
            continue;
        if (sql_replace(&self->edits, expr->span, "CONCAT(%.*s, %.*s)",
                        SQL_TEXT(self, expr->args.items[0]->span),
                        SQL_TEXT(self, expr->args.items[1]->span)))
            mender_say_respelt(self, "||");
    }
}

static void mend_null_place(mender *self, const sql_token *nulls)
{
    bool descends = sql_token_is(nulls - 1, "desc");
    const sql_token *last = nulls - 1 - (descends || sql_token_is(nulls - 1, "asc"));
    const sql_token *first = last->partner;
    while (first[-1].kind != SQL_TOKEN_END && !sql_token_in(first - 1, SQL_WORDS("by", ",", "(")))
        first = first[-1].partner;
    bool wants_last = sql_token_is(nulls + 1, "last");
    if (wants_last != descends) {
        if (first == last && first->kind == SQL_TOKEN_NUMBER)
            return; /* an output's position */
        sql_span key = {first->span.start, last->span.end};
        sql_replace(&self->edits, SQL_AT(key.start), "(%.*s) IS %s, ", SQL_TEXT(self, key),
                    wants_last ? "NULL" : "NOT NULL");
    }
    sql_replace(&self->edits, (sql_span){nulls[-1].span.end, nulls[1].span.end}, "%s", "");
    mender_say_respelt(self, wants_last ? "NULLS LAST" : "NULLS FIRST");
}

/* One at a time, since a key may hold another. */
static void mend_null_order(mender *self)
{
    for (const sql_token *token = self->tokens->items;
         token->kind != SQL_TOKEN_END && self->edits.count == 0; token++)
        if (sql_token_is(token, "nulls") && sql_token_in(token + 1, SQL_WORDS("first", "last")) &&
            token[-1].kind != SQL_TOKEN_END && token[-2].kind != SQL_TOKEN_END)
            mend_null_place(self, token);
}

void mend_for_mysql(mender *self)
{
    static void (*const rules[])(mender * self) = {mend_double_quotes, mend_case, mend_pipes,
                                                   mend_null_order};
    for (size_t i = 0; i < COUNT_OF(rules) && self->edits.count == 0; i++)
        rules[i](self);
}
