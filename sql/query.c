#include "sql/query.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/bind.h"
#include "sql/parse/select.h"

sql_query *sql_resolve(const char *text, const source_catalog *catalog)
{
    const sql_dialect *language = sql_dialect_find(catalog->dialect);
    if (!language || !text)
        return NULL;
    sql_query *self = NEW(sql_query);
    *self = (sql_query){.text = text_copy(text), .dialect = language, .catalog = catalog};
    if (!sql_tokens_read(text, language, &self->tokens) || !parse_select(self) || !sql_bind(self))
        sql_query_destroy(&self);
    return self;
}

static void free_select(sql_select *select)
{
    for (size_t i = 0; i < select->ctes.count; i++)
        text_list_release(&select->ctes.items[i].renames);
    for (size_t i = 0; i < select->joins.count; i++)
        text_list_release(&select->joins.items[i].using_names);
    free(select->ctes.items);
    free(select->items.items);
    free(select->outputs.items);
    free(select->sources.items);
    free(select->joins.items);
    free(select->group_by.items);
    free(select->order_by.items);
    free(select->others.items);
    free(select);
}

static void free_source(sql_source *source)
{
    text_list_release(&source->renames);
    free(source->calls.items);
    free(source->fields.items);
    free(source);
}

static void free_expr(sql_expr *expr)
{
    free(expr->args.items);
    free(expr->modifiers.items);
    free(expr);
}

void sql_query_destroy(sql_query **self)
{
    sql_query *query = *self;
    if (!query)
        return;
    for (size_t i = 0; i < query->selects.count; i++)
        free_select(query->selects.items[i]);
    for (size_t i = 0; i < query->sources.count; i++)
        free_source(query->sources.items[i]);
    for (size_t i = 0; i < query->exprs.count; i++)
        free_expr(query->exprs.items[i]);
    free(query->selects.items);
    free(query->sources.items);
    free(query->exprs.items);
    text_list_release(&query->strings);
    sql_tokens_release(&query->tokens);
    free(query->text);
    free(query);
    *self = NULL;
}

bool sql_is_resolved(const sql_query *self)
{
    for (size_t i = 0; i < self->sources.count; i++)
        if (self->sources.items[i]->fault != SQL_SOUND)
            return false;
    for (size_t i = 0; i < self->exprs.count; i++)
        if (self->exprs.items[i]->fault != SQL_SOUND &&
            self->exprs.items[i]->fault != SQL_QUOTED_TEXT)
            return false;
    return true;
}
