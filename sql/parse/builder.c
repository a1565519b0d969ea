#include "sql/parse/builder.h"
#include "common/memory.h"
#include "common/text.h"
#include <ctype.h>

/* Rules recurse over the tree, some of them on a planner's small stack. */
enum { DEPTH_MAX = 200 };

sql_expr *builder_new_expr(sql_query *query, sql_kind kind, sql_select *select, sql_clause clause)
{
    sql_expr *expr = NEW(sql_expr);
    *expr = (sql_expr){.kind = kind, .select = select, .clause = clause};
    return *LIST_ADD(&query->exprs) = expr;
}

bool builder_enter(builder *self)
{
    self->failed |= self->depth == DEPTH_MAX;
    self->depth += !self->failed;
    return !self->failed;
}

void builder_leave(builder *self)
{
    self->depth--;
}

const sql_token *builder_token(const builder *self, const tree *node)
{
    const tree *location = tree_field(node, "location");
    return location && location->number > 0
               ? respelling_token(self->respelt, (size_t)location->number)
               : NULL;
}

const sql_token *builder_last_token(const builder *self, sql_span span)
{
    return sql_token_at(&self->query->tokens, span.end - (span.end > 0));
}

sql_span builder_cover(const builder *self, sql_span one, sql_span other)
{
    if (one.start == one.end)
        one = other;
    if (other.start == other.end)
        other = one;
    sql_span both = {one.start < other.start ? one.start : other.start,
                     one.end > other.end ? one.end : other.end};
    for (const sql_token *token = sql_token_at(&self->query->tokens, both.start);
         token->span.start < both.end; token++) {
        if (token->partner->span.start < both.start)
            both.start = token->partner->span.start;
        if (token->partner > token)
            token = token->partner;
        if (token->span.end > both.end)
            both.end = token->span.end;
    }
    return both;
}

sql_span builder_brackets(const builder *self, sql_span inside)
{
    const sql_token *token = sql_token_at(&self->query->tokens, inside.start) - 1;
    while (token->kind != SQL_TOKEN_END && token->partner <= token)
        token = token->partner - 1;
    return builder_cover(self, token->span, inside);
}

const char *builder_keep(builder *self, char *text)
{
    return *LIST_ADD(&self->query->strings) = text;
}

const char *builder_keep_lower(builder *self, char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return builder_keep(self, text);
}

sql_name builder_name(builder *self, const sql_token *token)
{
    bool folds = self->query->dialect->folds_names && !token->quote;
    return (sql_name){folds ? builder_keep_lower(self, text_copy(token->text)) : token->text,
                      token->span, token->quote};
}

sql_name builder_alias(builder *self, sql_span before)
{
    const sql_token *token = sql_token_at(&self->query->tokens, before.end);
    while (sql_token_in(token, SQL_WORDS(")", "as", "with", "ordinality")))
        token++;
    return builder_name(self, token);
}
