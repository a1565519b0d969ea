#include "executor/advice/advice.h"
#include "common/text.h"
#include "executor/guard/access.h"
#include "sql/basis.h"
#include "sql/doubt/doubt.h"
#include "sql/doubt/filters.h"
#include "sql/doubt/respell.h"
#include "sql/mend/mend.h"
#include "sql/names.h"
#include <string.h>

static const char *present_text(const advice *self)
{
    return self->mended ? self->mended : self->written;
}

/* Takes `text`; NULL goes back to what was written. */
static void set_text(advice *self, char *text)
{
    free(self->mended);
    self->mended = text;
    knowledge_keep(self->known, &self->query);
    self->is_resolved = false;
}

const sql_query *advice_query(advice *self)
{
    const char *text = present_text(self);
    if (!self->is_resolved && (self->given->by_model || strcasestr(text, "from")))
        self->query = knowledge_resolve(self->known, text);
    self->is_resolved = true;
    return self->query;
}

/* A person's query costs no further one, and a check runs nothing. */
static sql_looker looker_of(advice *self)
{
    bool may_look = self->given->by_model && self->given->kind == ORDER_QUERY;
    return (sql_looker){may_look ? looks_run : NULL, &self->looks};
}

static void respell_literals(advice *self)
{
    const sql_query *query = advice_query(self);
    sql_looker looker = looker_of(self);
    char *respelt = query && sql_is_resolved(query)
                        ? sql_respell_literals(query, &looker, &self->changes)
                        : NULL;
    if (respelt)
        set_text(self, respelt);
}

static bool is_in_catalog(const source_catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->tables.count; i++)
        if (sql_column_named(&catalog->tables.items[i], name))
            return true;
    return sql_table_named(catalog, name) != NULL;
}

/* It goes by the owner's lists and never by what the database holds, so that whether a query is
 * mended tells nothing of what exists behind them. */
static bool may_be_hidden(const void *context, const char *name)
{
    const advice *self = context;
    if (!source_options_hide(self->options))
        return false;
    failure malformed;
    access_rules *rules = access_new(self->options, &malformed);
    bool has_role = self->options->grants && self->options->grants->role;
    bool is_hidden =
        !rules || access_denies_name(rules, name) ||
        ((has_role || access_has_allow_list(rules)) && !is_in_catalog(&self->known->catalog, name));
    access_destroy(&rules);
    return is_hidden;
}

static bool mend_by_rule(advice *self)
{
    AUTO_MENDED sql_mended made = {0};
    if (!knowledge_open(self->known) || !sql_mend(present_text(self), &self->known->catalog,
                                                  &(sql_hidden){may_be_hidden, self}, &made))
        return false;
    for (size_t i = 0; i < made.changes.count; i++)
        text_list_add(&self->changes, made.changes.items[i]);
    set_text(self, text_copy(made.text));
    respell_literals(self);
    return true;
}

static void report_mend(const advice *self, const char *block)
{
    AUTO_BUFFER buffer list = {0};
    for (size_t i = 0; i < self->changes.count; i++)
        buffer_printf(&list, "%s%s", i > 0 ? "; " : "", self->changes.items[i]);
    json_array_append_new(
        self->looks.call->warnings,
        notice_new("mended", "askq changed the model's query: %s.", buffer_text(&list)));
    *LIST_ADD(&self->report->mends) = (query_mend){text_copy(block), text_copy(self->mended)};
}

/* Whether the text was refused before it ran. */
static bool did_not_compile(const failure *why)
{
    return failure_is(why, KIND_INVALID_SQL);
}

bool advice_attempt(advice *self, const char *block, const char *sql, query_attempt *attempt,
                    void *context, failure *why)
{
    self->written = sql;
    if (!self->given->mend || !self->given->by_model)
        return attempt(context, sql, why);

    respell_literals(self);
    bool passed = attempt(context, present_text(self), why);
    if (!passed && did_not_compile(why)) {
        failure as_written = *why;
        bool was_respelt = self->mended != NULL;
        if (mend_by_rule(self))
            passed = attempt(context, present_text(self), why);
        if (!passed && did_not_compile(why)) {
            /* The model is to repair its own text, and an error may quote a respelt literal. */
            set_text(self, NULL);
            *why = as_written;
            return was_respelt && attempt(context, sql, why);
        }
    }
    if (self->mended)
        report_mend(self, block);
    return passed;
}

/* A doubt's message goes to a model, and may quote a literal that was respelt from the rows. */
static void mask_respelt(const advice *self, char *message)
{
    for (size_t i = 0; i < self->query->exprs.count; i++) {
        const sql_expr *each = self->query->exprs.items[i];
        if (each->kind != SQL_STRING || strstr(self->written, each->text))
            continue;
        AUTO_FREE char *quoted = sql_span_text(self->query, each->span);
        size_t size = strlen(quoted);
        for (char *at = message; size > 2 && (at = strstr(at, quoted)); at += size)
            memset(at + 1, '.', size - 2);
    }
}

void advice_judge(advice *self, const table *first_rows)
{
    const order *given = self->given;
    const sql_query *query = given->doubts || given->basis ? advice_query(self) : NULL;
    if (query && given->basis)
        self->report->basis = sql_basis(query);
    if (!query || !given->doubts)
        return;
    sql_find_doubts(&(sql_answer){query, first_rows, given->by_model, looker_of(self)},
                    &self->report->doubts);
    if (given->by_model)
        sql_check_filters(query, &self->known->notes, &self->report->filters,
                          &self->report->doubts);
    bool hides_values = self->mended && self->options->privacy == PRIVACY_LEVEL_SCHEMA;
    for (size_t i = 0; hides_values && i < self->report->doubts.count; i++)
        mask_respelt(self, self->report->doubts.items[i].message);
}

void advice_release(advice *self)
{
    for (size_t i = 0; i < self->looks.asked.count; i++)
        text_list_add(&self->report->looks, self->looks.asked.items[i]);
    looks_release(&self->looks);
    set_text(self, NULL);
    text_list_release(&self->changes);
}
