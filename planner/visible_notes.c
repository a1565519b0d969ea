#include "planner/visible_notes.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include "proto/plan.h"
#include "sql/query.h"
#include <fnmatch.h>
#include <string.h>

typedef struct {
    const source_catalog *catalog;
    const source_options *options;
} view;

/* Whether a pattern may be about some of the table's columns: the part before its last names it. */
static bool may_name_columns(const text_list *patterns, const char *table_name)
{
    const char *dot = strrchr(table_name, '.');
    for (size_t i = 0; i < patterns->count; i++) {
        AUTO_FREE char *pattern = text_copy(patterns->items[i]);
        char *last = strrchr(pattern, '.');
        if (!last || text_equal(last, ".*"))
            continue;
        *last = '\0';
        const char *before = strrchr(pattern, '.');
        if (strchr(pattern, '"') ||
            fnmatch(before ? before + 1 : pattern, dot ? dot + 1 : table_name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

static bool may_hide_columns(const source_options *options, const char *table_name)
{
    bool may = may_name_columns(&options->deny, table_name) ||
               may_name_columns(&options->allow, table_name);
    for (size_t i = 0; options->grants && i < options->grants->lists.count; i++)
        may |= may_name_columns(&options->grants->lists.items[i].deny, table_name) ||
               may_name_columns(&options->grants->lists.items[i].allow, table_name);
    return may;
}

/* The catalog lacks what is hidden, so a star resolves even where the guard would refuse it. */
static bool star_may_read_hidden(const view *self, const sql_expr *star)
{
    for (size_t i = 0; i < star->args.count; i++) {
        const sql_source *source = star->args.items[i]->source;
        if (source && source->table && may_hide_columns(self->options, source->table->name))
            return true;
    }
    return false;
}

/* Beside a function in FROM, a name that no table has is taken for one of the function's columns.
 * It could be a hidden one, unless the query itself gives the name or it is the usual one. */
static bool is_only_presumed(const sql_query *query, const sql_expr *column)
{
    const char *name = column->name.text;
    if (column->origin.column || column->output || column->qualifier.text ||
        text_equal(name, "key") || text_equal(name, "value"))
        return false;
    bool has_open_source = false;
    for (size_t i = 0; i < query->sources.count; i++) {
        const sql_source *source = query->sources.items[i];
        if (source->is_open &&
            (text_equal(source->label, name) || text_list_has(&source->renames, name)))
            return false;
        has_open_source |= source->is_open;
    }
    return has_open_source;
}

static bool query_is_visible(const view *self, const char *sql)
{
    AUTO_QUERY sql_query *query = sql_resolve(sql, self->catalog);
    if (!query || !sql_is_resolved(query))
        return false;
    for (size_t i = 0; i < query->exprs.count; i++) {
        const sql_expr *expr = query->exprs.items[i];
        if (expr->fault == SQL_QUOTED_TEXT ||
            (expr->kind == SQL_COLUMN && is_only_presumed(query, expr)) ||
            (expr->kind == SQL_STAR && star_may_read_hidden(self, expr)))
            return false;
    }
    return true;
}

static bool expression_is_visible(const view *self, const char *table_name, const char *expression)
{
    const catalog_table *entry = catalog_find_table(self->catalog, or_empty(table_name));
    if (!entry)
        return false;
    AUTO_FREE char *sql =
        text_format("SELECT (%s\n) FROM %s", expression ? expression : "1", entry->sql_name);
    return query_is_visible(self, sql);
}

/* A label is in the schema for all to see, and a date or a format is no row's secret. */
static bool may_quote_a_row(const sql_expr *literal)
{
    const char *text = literal->text;
    if (!text[strspn(text, "0123456789-: %")] && strlen(text) <= strlen("2024-01-31 10:00:00") &&
        strspn(text, "0123456789") <= strlen("2024"))
        return false;
    const sql_expr *parent = literal->parent;
    if (parent && parent->kind == SQL_CALL && literal->clause != SQL_IN_WHERE &&
        text_in(parent->text,
                (const char *[]){"date_trunc", "date_part", "extract", "to_char", NULL}))
        return false;
    for (size_t i = 0; parent && i < parent->args.count; i++) {
        const catalog_column *column = parent->args.items[i]->origin.column;
        if (column && text_list_has(&column->labels, text))
            return false;
    }
    return true;
}

/* An example was written by someone who may have seen other rows, and may name one. */
static bool may_name_hidden_row(const view *self, const char *sql)
{
    AUTO_QUERY sql_query *query = self->options->grants ? sql_resolve(sql, self->catalog) : NULL;
    bool reads_some_rows = false;
    for (size_t i = 0; query && i < query->sources.count; i++) {
        const catalog_table *entry = query->sources.items[i]->table;
        reads_some_rows |= entry && (entry->has_row_security || entry->by_person);
    }
    for (size_t i = 0; reads_some_rows && i < query->exprs.count; i++)
        if (query->exprs.items[i]->kind == SQL_STRING && may_quote_a_row(query->exprs.items[i]))
            return true;
    return false;
}

static bool example_is_visible(const view *self, const void *item)
{
    const note_example *example = item;
    failure ignored;
    run_plan *plan = example->plan ? plan_decode(example->plan, NULL, &ignored)
                                   : plan_of_query(or_empty(example->sql));
    bool is_visible = plan != NULL;
    for (size_t i = 0; is_visible && i < plan->blocks.count; i++)
        is_visible = plan->blocks.items[i].type != BLOCK_QUERY ||
                     (query_is_visible(self, plan->blocks.items[i].sql) &&
                      !may_name_hidden_row(self, plan->blocks.items[i].sql));
    plan_destroy(&plan);
    return is_visible;
}

static bool term_is_visible(const view *self, const void *item)
{
    const note_term *term = item;
    return !(term->table || term->sql) || expression_is_visible(self, term->table, term->sql);
}

static bool filter_is_visible(const view *self, const void *item)
{
    const note_filter *filter = item;
    return expression_is_visible(self, filter->table, filter->condition);
}

/* Returns how many are left. */
static size_t keep(const view *self, const shape *of, void *items, size_t count,
                   bool (*is_visible)(const view *, const void *))
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        char *item = (char *)items + i * of->size;
        if (is_visible(self, item))
            memmove((char *)items + kept++ * of->size, item, of->size);
        else
            shape_release(of, item);
    }
    return kept;
}

void notes_keep_visible(source_notes *notes, const source_catalog *catalog,
                        const source_options *options)
{
    const view seen = {catalog, options};
    notes->examples.count = keep(&seen, &note_example_shape, notes->examples.items,
                                 notes->examples.count, example_is_visible);
    notes->glossary.count = keep(&seen, &note_term_shape, notes->glossary.items,
                                 notes->glossary.count, term_is_visible);
    notes->filters.count = keep(&seen, &note_filter_shape, notes->filters.items,
                                notes->filters.count, filter_is_visible);
}
