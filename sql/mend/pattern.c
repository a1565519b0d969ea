#include "sql/mend/pattern.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/mend/phrasebook.h"
#include <string.h>

bool pattern_has_type(const sql_expr *expr, const char *const *words)
{
    const catalog_column *column = expr->origin.column;
    for (; column && column->type && *words; words++)
        if (strcasestr(column->type, *words))
            return true;
    return false;
}

/* The column that min() or max() picks from is stored as the result is. */
static const sql_expr *stored_as(const sql_expr *expr)
{
    expr = sql_definition(expr);
    bool picks = expr->is_aggregate && (sql_is_call(expr, "min") || sql_is_call(expr, "max"));
    return picks ? stored_as(expr->args.items[0]) : expr;
}

static char *typed_date(const sql_expr *expr, const char *text)
{
    if (expr->kind == SQL_STRING)
        return text_equal(expr->text, "now") ? text_copy("now()")
                                             : text_format("CAST(%s AS timestamp)", text);
    bool is_text = pattern_has_type(stored_as(expr), SQL_WORDS("text", "char"));
    return text_format(is_text ? "CAST(%s AS timestamp)" : "%s", text);
}

/* SQLite gives NULL, and no error, for what it cannot read as a date. */
char *pattern_date(const mender *self, const sql_expr *expr)
{
    bool is_typed = phrasebook_of(self->language)->has_date_types;
    const sql_expr *stored = stored_as(expr);
    const catalog_column *column = stored->origin.column;
    AUTO_FREE char *text = mender_operand(self, expr);
    switch (column ? column->form : STORED_PLAINLY) {
    case STORED_EPOCH_SECONDS:
        return text_format(is_typed ? "to_timestamp(%s)" : "datetime(%s, 'unixepoch')", text);
    case STORED_EPOCH_MILLISECONDS:
        return text_format(
            is_typed ? "to_timestamp(%s / 1000.0)" : "datetime(%s / 1000, 'unixepoch')", text);
    case STORED_JULIAN_DAYS:
        return is_typed ? NULL : text_copy(text);
    case STORED_EPOCH_MICROSECONDS:
    case STORED_OTHER_DATE:
    case STORED_NUMBER_AS_TEXT:
    case STORED_AMOUNT_AS_TEXT:
        return NULL;
    case STORED_ISO_DATE:
    case STORED_PLAINLY:
        break;
    }
    bool is_number = stored->kind == SQL_NUMBER ||
                     pattern_has_type(stored, SQL_WORDS("int", "real", "floa", "doub", "dec"));
    if (is_number && !(column && column->form == STORED_ISO_DATE))
        return NULL;
    return is_typed ? typed_date(expr, text) : text_copy(text);
}

static char *fill_one(const mender *self, char sign, char which, const pattern_values *values)
{
    if (which == 'D')
        return text_copy(values->is_distinct ? "DISTINCT " : "");
    if (which == '2' && values->second)
        return text_copy(values->second);
    const sql_expr *arg = values->args[which - '1'];
    if (sign == '$')
        return text_format("%.*s", SQL_TEXT(self, arg->span));
    return sign == '#' ? mender_operand(self, arg) : pattern_date(self, arg);
}

char *pattern_fill(const mender *self, const char *pattern, pattern_values values)
{
    if (!pattern)
        return NULL;
    AUTO_BUFFER buffer out = {0};
    for (const char *at = pattern; *at; at++) {
        if (!strchr("$#@", *at)) {
            buffer_append_char(&out, *at);
            continue;
        }
        AUTO_FREE char *value = fill_one(self, at[0], at[1], &values);
        if (!value)
            return NULL;
        buffer_append_text(&out, value);
        at++;
    }
    return buffer_take(&out);
}
