#include "sql/mend/strings.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/mend/near.h"
#include <string.h>
#include <strings.h>

static bool is_quoted_unknown(const sql_expr *expr)
{
    return expr->kind == SQL_COLUMN && expr->name.quote == '"' && !expr->qualifier.text &&
           (expr->fault == SQL_QUOTED_TEXT || expr->fault == SQL_UNKNOWN_COLUMN);
}

static bool is_comparison(const sql_expr *expr)
{
    if (expr->kind == SQL_OPERATOR)
        return text_in(expr->text, SQL_WORDS("=", "<>", "<", "<=", ">", ">=", "is", "is not"));
    return expr->kind == SQL_IN || expr->kind == SQL_LIKE || expr->kind == SQL_BETWEEN;
}

/* What it is compared with, if it stands where a value does: on the right. */
static const sql_expr *compared_with(const sql_expr *expr)
{
    while (sql_is_call(expr->parent, "lower") || sql_is_call(expr->parent, "upper"))
        expr = expr->parent;
    const sql_expr *parent = expr->parent;
    if (!parent || !is_comparison(parent) || parent->args.items[0] == expr)
        return NULL;
    const sql_expr *other = parent->args.items[0];
    bool is_literal = other->kind == SQL_STRING || other->kind == SQL_NUMBER;
    return is_literal ? NULL : other;
}

static bool lists(const text_list *values, const char *text)
{
    for (size_t i = 0; i < values->count; i++)
        if (strcasecmp(values->items[i], text) == 0)
            return true;
    return false;
}

static bool is_stored(const catalog_column *column, const char *text)
{
    return column && (lists(&column->samples, text) || lists(&column->values, text) ||
                      lists(&column->labels, text));
}

bool strings_is_stored_value(const sql_expr *expr)
{
    const sql_expr *other = is_quoted_unknown(expr) ? compared_with(expr) : NULL;
    return other && is_stored(other->origin.column, expr->name.text);
}

/* More widely than a mend would dare: one slip in four letters. */
static bool resembles(const char *text, const char *name, const catalog_table *table)
{
    size_t size = strlen(text);
    return name && (near_name(text, name, table) != NEAR_NOT ||
                    (size > 2 && text_distance(text, name) <= (size < 8 ? 1 : size / 4)));
}

static bool resembles_a_column(const mender *self, const char *text)
{
    for (size_t i = 0; i < self->catalog->tables.count; i++) {
        const catalog_table *table = &self->catalog->tables.items[i];
        for (size_t position = 0; position < table->columns.count; position++)
            if (resembles(text, table->columns.items[position].name, table))
                return true;
    }
    for (size_t i = 0; i < self->query->selects.count; i++) {
        const sql_select *select = self->query->selects.items[i];
        for (size_t position = 0; position < select->items.count; position++)
            if (resembles(text, select->items.items[position].alias.text, NULL))
                return true;
    }
    return false;
}

/* Dates, numbers, patterns and separators. A year may name a column, so a number counts only where
 * it is compared. */
static bool is_unlike_a_name(const char *text, bool is_compared)
{
    size_t size = strlen(text);
    return strspn(text, is_compared ? "0123456789 .,:;/+-|()" : " .,:;/+-|()") == size ||
           text[0] == '%' || (is_compared && text[size - 1] == '%');
}

static bool holds_text(const catalog_column *column)
{
    const char *type = column && column->type ? column->type : "";
    for (const char *const *other =
             SQL_WORDS("int", "real", "floa", "doub", "num", "dec", "date", "time");
         *other; other++)
        if (strcasestr(type, *other))
            return false;
    return true;
}

/* Whether a CASE has several results, and each is a string or in double quotes. */
static bool gives_labels(const sql_expr *choice)
{
    size_t labels = 0;
    for (size_t i = choice->has_subject; i < choice->args.count; i++) {
        const sql_expr *arg = choice->args.items[i];
        bool is_result = (i - choice->has_subject) % 2 == 1 || i + 1 == choice->args.count;
        if (is_result && arg->kind != SQL_STRING && !is_quoted_unknown(arg))
            return false;
        labels += is_result;
    }
    return labels > 1;
}

static bool may_be_value(const sql_expr *expr, const sql_expr *other)
{
    const sql_expr *parent = expr->parent;
    if (strchr(expr->name.text, '_') || expr->clause == SQL_IN_ON)
        return false;
    if (other) /* a name is seldom less or more than a word, as it is than another column */
        return holds_text(other->origin.column) && parent->kind != SQL_BETWEEN &&
               !text_in(parent->text, SQL_WORDS("<", "<=", ">", ">="));
    return parent && parent->kind == SQL_CASE && !sql_enclosing_aggregate(expr) &&
           gives_labels(parent) && parent->args.items[0] != expr;
}

static bool is_string(const mender *self, const sql_expr *expr)
{
    const char *text = expr->name.text;
    const sql_expr *other = compared_with(expr);
    if (other && other->fault != SQL_SOUND)
        return false; /* that is mended first, and may then tell */
    if (strings_is_stored_value(expr))
        return true;
    bool fits =
        is_unlike_a_name(text, other != NULL) ? expr->parent != NULL : may_be_value(expr, other);
    return fits && !resembles_a_column(self, text);
}

void mend_strings(mender *self)
{
    for (size_t i = 0; i < self->query->exprs.count; i++) {
        const sql_expr *expr = self->query->exprs.items[i];
        if (!is_quoted_unknown(expr) || !is_string(self, expr))
            continue;
        AUTO_FREE char *quoted = sql_quote(expr->name.text, '\'');
        sql_replace(&self->edits, expr->span, "%s", quoted);
        mender_say(self, "read %.*s as the text %s", SQL_TEXT(self, expr->span), quoted);
    }
}
