#include "sql/mend/quotes.h"
#include "sql/names.h"
#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    const char *written;
} quoted_name;

typedef LIST_OF(quoted_name) quoted_names;

/* Such as Free Meal Count (K-12). */
static quoted_names names_of_several_words(const source_catalog *catalog)
{
    quoted_names names = {0};
    for (size_t i = 0; i < catalog->tables.count; i++) {
        const catalog_table *table = &catalog->tables.items[i];
        if (strpbrk(table->name, " -"))
            *LIST_ADD(&names) = (quoted_name){table->name, table->sql_name};
        for (size_t position = 0; position < table->columns.count; position++) {
            const catalog_column *column = &table->columns.items[position];
            if (strpbrk(column->name, " -"))
                *LIST_ADD(&names) = (quoted_name){column->name, column->sql_name};
        }
    }
    return names;
}

static void quote(mender *self, sql_span span, const char *written)
{
    if (sql_replace(&self->edits, span, "%s", written))
        mender_say(self, "put quotes round the name %s", written);
}

static void quote_longest(mender *self, const sql_token *first, const quoted_names *names)
{
    sql_span span = first->span;
    const char *written = NULL;
    for (size_t i = 0; i < names->count; i++) {
        size_t size = strlen(names->items[i].name);
        size_t end = span.start + size;
        if (end > span.end &&
            strncasecmp(self->text + span.start, names->items[i].name, size) == 0 &&
            sql_token_at(self->tokens, end - 1)->span.end == end) {
            span.end = end;
            written = names->items[i].written;
        }
    }
    if (written && !sql_token_is(first + 1, "by"))
        quote(self, span, written);
}

/* FROM order */
static void quote_reserved(mender *self, const sql_token *token)
{
    if (!sql_token_in(token - 1, SQL_WORDS("from", "join")) ||
        !sql_token_in(token, SQL_WORDS("order", "group", "table", "check", "references")))
        return;
    const catalog_table *table = sql_table_named(self->catalog, token->text);
    if (table && strchr("\"`", table->sql_name[0]))
        quote(self, token->span, table->sql_name);
}

void mend_quotes(mender *self)
{
    quoted_names names = names_of_several_words(self->catalog);
    for (const sql_token *token = self->tokens->items; token->kind != SQL_TOKEN_END; token++) {
        if (token->quote || token->kind == SQL_TOKEN_SYMBOL)
            continue;
        quote_longest(self, token, &names);
        quote_reserved(self, token);
    }
    free(names.items);
}
