#include "sql/mend/mend.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/mend/aggregates.h"
#include "sql/mend/columns.h"
#include "sql/mend/json.h"
#include "sql/mend/mysql.h"
#include "sql/mend/quotes.h"
#include "sql/mend/spelling.h"
#include "sql/mend/strings.h"
#include "sql/mend/structure.h"
#include "sql/mend/syntax.h"
#include "sql/mend/tables.h"

/* A round makes the edits of one rule, and the next reads the text afresh. A rewritten function may
 * repeat its argument, but the tokenizer's limit on length ends any growth. */
enum { ROUNDS_MAX = 40 };

typedef enum { ROUND_CHANGED, ROUND_SOUND, ROUND_STUCK } round_outcome;

static bool is_hidden(const sql_hidden *hidden, const char *name)
{
    return hidden && name && hidden->has(hidden->context, name);
}

static bool names_hidden(const sql_query *query, const sql_hidden *hidden)
{
    for (size_t i = 0; i < query->sources.count; i++) {
        const sql_source *source = query->sources.items[i];
        if (source->fault != SQL_SOUND && is_hidden(hidden, source->name.text))
            return true;
    }
    for (size_t i = 0; i < query->exprs.count; i++) {
        const sql_expr *expr = query->exprs.items[i];
        if (expr->fault == SQL_UNKNOWN_QUALIFIER && is_hidden(hidden, expr->qualifier.text))
            return true;
        if (expr->fault != SQL_SOUND && expr->fault != SQL_AMBIGUOUS && !spelling_is_unit(expr) &&
            !strings_is_stored_value(expr) && is_hidden(hidden, expr->name.text))
            return true;
    }
    return false;
}

static bool is_sound(const sql_query *query)
{
    for (size_t i = 0; i < query->exprs.count; i++)
        if (query->exprs.items[i]->fault == SQL_QUOTED_TEXT)
            return false;
    return sql_is_resolved(query);
}

static round_outcome apply_first_rule(mender *self, const sql_hidden *hidden)
{
    /* Names come before spellings, which depend on the types of columns. */
    static void (*const rules[])(mender * self) = {
        mend_tables,   mend_strings, mend_columns,    mend_structure,
        mend_spelling, mend_json,    mend_aggregates,
    };
    mend_syntax(self);
    if (self->edits.count > 0)
        return ROUND_CHANGED;
    AUTO_QUERY sql_query *query = sql_resolve(self->text, self->catalog);
    if (!query || !sql_is_resolved(query))
        mend_quotes(self);
    if (self->edits.count > 0)
        return ROUND_CHANGED;
    if (!query || names_hidden(query, hidden))
        return ROUND_STUCK;
    self->query = query;
    for (size_t i = 0; i < COUNT_OF(rules) && self->edits.count == 0; i++)
        rules[i](self);
    if (self->edits.count == 0 && self->language->has_mysql_tokens && is_sound(query))
        mend_for_mysql(self);
    self->query = NULL;
    if (self->edits.count > 0)
        return ROUND_CHANGED;
    return is_sound(query) ? ROUND_SOUND : ROUND_STUCK;
}

static round_outcome run_round(sql_mended *so_far, const source_catalog *catalog,
                               const sql_hidden *hidden)
{
    AUTO_TOKENS sql_tokens tokens = {0};
    mender self = {.text = so_far->text,
                   .catalog = catalog,
                   .language = sql_dialect_find(catalog->dialect),
                   .tokens = &tokens,
                   .changes = &so_far->changes};
    if (!self.language || !sql_tokens_read(self.text, self.language, &tokens))
        return ROUND_STUCK;
    round_outcome outcome = apply_first_rule(&self, hidden);
    char *edited = sql_edits_apply(&self.edits, self.text);
    sql_edits_release(&self.edits);
    free(so_far->text);
    so_far->text = edited;
    return outcome;
}

bool sql_mend(const char *text, const source_catalog *catalog, const sql_hidden *hidden,
              sql_mended *out)
{
    *out = (sql_mended){.text = text_copy(text)};
    round_outcome outcome = ROUND_CHANGED;
    for (size_t round = 0; round < ROUNDS_MAX && outcome == ROUND_CHANGED; round++)
        outcome = run_round(out, catalog, hidden);
    if (outcome == ROUND_SOUND && out->changes.count > 0)
        return true;
    sql_mended_release(out);
    return false;
}

void sql_mended_release(sql_mended *self)
{
    free(self->text);
    text_list_release(&self->changes);
    *self = (sql_mended){0};
}
