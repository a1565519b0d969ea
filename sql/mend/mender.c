#include "sql/mend/mender.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/dialect.h"
#include <strings.h>

void mender_say(mender *self, const char *format, ...)
{
    AUTO_BUFFER buffer change = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&change, format, arguments);
    va_end(arguments);
    if (!text_list_has(self->changes, buffer_text(&change)))
        text_list_add(self->changes, buffer_text(&change));
}

void mender_say_respelt(mender *self, const char *what)
{
    mender_say(self, "rewrote %s for %s", what, dialect_or_sql(self->language->name)->title);
}

char *mender_label(const mender *self, const sql_source *source)
{
    const sql_name *label = source->alias.text ? &source->alias : &source->name;
    return label->text ? text_format("%.*s", SQL_TEXT(self, label->span)) : NULL;
}

char *mender_column(const mender *self, const sql_source *source, const char *written_column)
{
    AUTO_FREE char *label = mender_label(self, source);
    return label ? text_format("%s.%s", label, written_column) : text_copy(written_column);
}

char *mender_operand(const mender *self, const sql_expr *expr)
{
    bool is_whole = expr->kind == SQL_COLUMN || expr->kind == SQL_STRING ||
                    expr->kind == SQL_CALL || expr->kind == SQL_CAST || expr->kind == SQL_CASE ||
                    expr->kind == SQL_SUBQUERY || expr->kind == SQL_INTERVAL ||
                    (expr->kind == SQL_NUMBER && expr->text[0] != '-');
    return text_format(is_whole ? "%.*s" : "(%.*s)", SQL_TEXT(self, expr->span));
}

static bool has_word(const sql_tokens *tokens, const char *word)
{
    for (size_t i = 0; i < tokens->count; i++)
        if (tokens->items[i].kind != SQL_TOKEN_STRING &&
            strcasecmp(tokens->items[i].text, word) == 0)
            return true;
    return false;
}

char *mender_unused_name(const mender *self, const char *stem)
{
    char *name = text_copy(stem);
    for (size_t number = 2; has_word(self->tokens, name); number++) {
        free(name);
        name = text_format("%s_%zu", stem, number);
    }
    return name;
}

bool mender_qualify(mender *self, const sql_expr *column, const sql_source *source)
{
    AUTO_FREE char *label = mender_label(self, source);
    sql_span before_name = {column->span.start, column->name.span.start};
    return label && sql_replace(&self->edits, before_name, "%s.", label);
}
