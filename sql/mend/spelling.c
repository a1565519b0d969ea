#include "sql/mend/spelling.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/mend/dates.h"
#include "sql/mend/pattern.h"
#include "sql/mend/phrasebook.h"
#include <ctype.h>
#include <string.h>

bool spelling_is_unit(const sql_expr *column)
{
    const sql_expr *call = column->parent;
    return call && call->kind == SQL_CALL && call->args.count > 1 &&
           call->args.items[0] == column && dates_unit(column) &&
           (text_starts_with(call->text, "date") || text_starts_with(call->text, "timestamp"));
}

/* As in PostgreSQL and in later SQLite, a NULL adds nothing. */
static char *respell_concat(const mender *self, const sql_expr *call)
{
    buffer out = {0};
    for (size_t i = 0; i < call->args.count; i++) {
        const sql_expr *arg = call->args.items[i];
        buffer_printf(&out, arg->kind == SQL_STRING ? "%s%.*s" : "%sifnull(%.*s, '')",
                      i ? " || " : "(", SQL_TEXT(self, arg->span));
    }
    buffer_append_char(&out, ')');
    return buffer_take(&out);
}

/* Through a chain of CTEs, the ways to one column can double at each link. */
enum { VISITS_MAX = 1000 };

static bool is_float(const sql_expr *expr, size_t *visits)
{
    static const char *const types[] = {"real", "float", "double", NULL};
    expr = sql_definition(expr);
    if (expr->kind == SQL_CAST) {
        for (const char *const *type = types; *type; type++)
            if (text_starts_with(expr->text, *type))
                return true;
        return false;
    }
    if (sql_is_call(expr, "count") || ++*visits > VISITS_MAX)
        return false;
    for (size_t i = 0; i < expr->args.count; i++)
        if (is_float(expr->args.items[i], visits))
            return true;
    return pattern_has_type(expr, types) || sql_is_call(expr, "percentile_cont") ||
           sql_is_call(expr, "date_part");
}

static const char *call_pattern(const mender *self, const sql_expr *call, const phrasebook *book)
{
    size_t count = call->args.count;
    if (sql_is_call(call, "round") && count == 2 && book->rounds_only_decimals &&
        is_float(call->args.items[0], &(size_t){0}))
        return "round(CAST($1 AS numeric), $2)";
    if (sql_is_call(call, "substring") && count >= 2 && count <= 3 && book->lacks_substring_from &&
        sql_token_is(sql_token_at(self->tokens, call->args.items[0]->span.end), "from"))
        return count == 2 ? "substr($1, $2)" : "substr($1, $2, $3)";
    const call_phrase *row = book->calls;
    while (row->name && (row->arity != count || !text_equal(row->name, call->text)))
        row++;
    return row->pattern;
}

static char *respell_call(const mender *self, const sql_expr *call, const phrasebook *book)
{
    bool has_schema = call->name.span.start != call->span.start;
    if (call->modifiers.count > 0 || call->is_windowed || has_schema)
        return NULL;
    if (sql_is_call(call, "concat") && call->args.count > 0 && book->lacks_concat)
        return respell_concat(self, call);
    const char *pattern = call_pattern(self, call, book);
    if (!pattern)
        return dates_respell(self, call);
    pattern_values values = {.is_distinct = call->is_distinct};
    for (size_t i = 0; i < call->args.count; i++)
        values.args[i] = call->args.items[i];
    return pattern_fill(self, pattern, values);
}

static char *respell_cast(const mender *self, const sql_expr *cast, const phrasebook *book)
{
    bool is_foreign =
        book->lacks_colon_casts && (!cast->name.text || text_equal(cast->name.text, "::"));
    const cast_phrase *row = book->casts;
    while (row->type && !text_starts_with(cast->text, row->type))
        row++;
    if (cast->args.count != 1 || (row->is_only_for_colons && !is_foreign))
        return NULL;
    pattern_values values = {.args = {cast->args.items[0]}};
    const char *comma = strchr(cast->text, ',');
    if (!row->is_only_for_colons || !comma)
        return pattern_fill(self, row->pattern, values);
    AUTO_FREE char *scale = text_format("%ld", strtol(comma + 1, NULL, 10));
    values.second = scale;
    return pattern_fill(self, "round($1, $2)", values);
}

/* INTERVAL 3 DAY */
static char *respell_interval(const mender *self, const sql_expr *interval, const phrasebook *book)
{
    if (book->has_bare_intervals)
        return dates_bare_interval(self, interval);
    if (!book->has_date_types || sql_token_at(self->tokens, interval->span.start)[1].quote)
        return NULL;
    AUTO_FREE char *quoted = sql_quote(interval->text, '\'');
    return text_format("INTERVAL %s", quoted);
}

static char *respelt(const mender *self, const sql_expr *expr, const phrasebook *book)
{
    if (expr->kind == SQL_CALL)
        return respell_call(self, expr, book);
    if (expr->kind == SQL_CAST)
        return respell_cast(self, expr, book);
    if (expr->kind == SQL_INTERVAL)
        return respell_interval(self, expr, book);
    return dates_respell(self, expr);
}

static void say(mender *self, const sql_expr *expr)
{
    AUTO_BUFFER buffer what = {0};
    if (expr->kind == SQL_CALL) {
        for (const char *at = expr->text; *at; at++)
            buffer_append_char(&what, (char)toupper((unsigned char)*at));
        buffer_append_text(&what, "()");
    } else if (expr->kind == SQL_CAST) {
        buffer_printf(&what, "a cast to %s", expr->text);
    } else {
        buffer_append_text(&what, "arithmetic on dates");
    }
    mender_say_respelt(self, buffer_text(&what));
}

static void respell_match(mender *self, const sql_expr *match, const phrasebook *book)
{
    if (book->lacks_ilike && text_equal(match->text, "ilike")) {
        if (sql_replace(&self->edits, match->name.span, "LIKE"))
            mender_say_respelt(self, "ILIKE");
        return;
    }
    bool is_regexp = text_in(match->text, SQL_WORDS("regexp", "rlike"));
    if (!is_regexp && (!text_equal(match->text, "ilike") || match->args.count != 2))
        return;
    AUTO_FREE char *own =
        pattern_fill(self, is_regexp ? book->regexp_pattern : book->ilike_pattern,
                     (pattern_values){.args = {match->args.items[0], match->args.items[1]}});
    if (own && sql_replace(&self->edits, match->span, match->is_negated ? "(NOT %s)" : "%s", own))
        mender_say_respelt(self, is_regexp ? "REGEXP" : "ILIKE");
}

/* An outer expression comes first. Those within it overlap its edit, and wait for the next round.
 */
void mend_spelling(mender *self)
{
    const phrasebook *book = phrasebook_of(self->language);
    for (size_t i = 0; i < self->query->exprs.count; i++) {
        const sql_expr *expr = self->query->exprs.items[i];
        if (expr->kind == SQL_LIKE && expr->args.count >= 2)
            respell_match(self, expr, book);
        AUTO_FREE char *own = expr->is_implicit ? NULL : respelt(self, expr, book);
        if (own && sql_replace(&self->edits, expr->span, "%s", own))
            say(self, expr);
    }
}
