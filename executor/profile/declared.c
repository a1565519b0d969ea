#include "executor/profile/declared.h"
#include "common/text.h"
#include "executor/profile/ddl.h"
#include "proto/secrets.h"
#include <string.h>
#include <strings.h>

enum { CHECK_MAX_BYTES = 300, LABELS_MAX = 300, DEFINITION_MAX_BYTES = 8 << 10 };

/* Moves past the type of a cast, such as `:character varying(20)`, whose first colon is read. */
static void skip_cast(const char **at)
{
    for (const char *ahead = *at;; *at = ahead) {
        ddl_token token = ddl_next(&ahead);
        bool is_type = token.kind == DDL_QUOTED || ddl_is(token, ":") || ddl_is(token, ".") ||
                       (token.kind == DDL_WORD && !ddl_is(token, "or") && !ddl_is(token, "and") &&
                        !ddl_is(token, "not"));
        if (!is_type)
            return;
    }
}

static bool belongs_in_list(ddl_token token)
{
    static const char *const allowed[] = {"(",  ")",   "[",     "]",  ",",  "=",
                                          "in", "any", "array", "or", "is", "null"};
    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        if (ddl_is(token, allowed[i]))
            return true;
    return false;
}

/* Reads `x IN (...)`, `x = ANY (ARRAY[...])` or `x = 'a' OR x = 'b'`. */
static bool read_list(const char *at, const char *spelt, text_list *labels)
{
    for (ddl_token token; (token = ddl_next(&at)).kind != DDL_END;) {
        AUTO_FREE char *text = ddl_text(token);
        bool is_name = token.kind == DDL_WORD || token.kind == DDL_QUOTED;
        if (is_name && strcasecmp(text, spelt) == 0)
            continue;
        /* SQLite takes "a" for a string when no column has that name. */
        if (token.kind == DDL_STRING || token.kind == DDL_NUMBER || *token.start == '"')
            text_list_add(labels, text);
        else if (ddl_is(token, ":"))
            skip_cast(&at);
        else if (!belongs_in_list(token))
            return false;
    }
    return labels->count > 0 && labels->count <= LABELS_MAX;
}

void declared_add_check(catalog_column *column, const char *spelt, const char *condition)
{
    AUTO_TEXTS text_list labels = {0};
    if (column->labels.count == 0 && read_list(condition, spelt, &labels)) {
        text_list_copy(&column->labels, &labels);
        return;
    }
    AUTO_FREE char *tidy = ddl_tidy(condition);
    AUTO_FREE char *earlier = column->check;
    column->check = earlier ? text_format("(%s) AND (%s)", earlier, tidy) : text_copy(tidy);
    if (strlen(column->check) > CHECK_MAX_BYTES) {
        free(column->check);
        column->check = text_copy(earlier);
    }
}

void declared_add_unique(catalog_table *entry, const text_list *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        if (!catalog_find_column(entry, columns->items[i]))
            return;
    if (columns->count == 1)
        catalog_find_column(entry, columns->items[0])->is_unique = true;
    else if (columns->count > 1)
        text_list_copy(&LIST_ADD(&entry->unique_keys)->columns, columns);
}

void declared_add_read(catalog_table *view, const char *table_name, const char *column)
{
    catalog_columns *read = NULL;
    for (size_t i = 0; i < view->reads.count; i++)
        if (text_equal(view->reads.items[i].table, table_name))
            read = &view->reads.items[i];
    if (!read) {
        read = LIST_ADD(&view->reads);
        read->table = text_copy(table_name);
    }
    if (column && !text_list_has(&read->columns, column))
        text_list_add(&read->columns, column);
}

void declared_set_definition(catalog_table *view, const char *query)
{
    free(view->definition);
    view->definition = ddl_tidy(query);
}

typedef struct {
    bool hidden;
    bool secret;
} findings;

static findings inspect_reads(const source_catalog *catalog, const catalog_table *view)
{
    findings found = {0};
    for (size_t r = 0; r < view->reads.count; r++) {
        const catalog_columns *read = &view->reads.items[r];
        const catalog_table *entry = catalog_find_table(catalog, read->table);
        found.hidden |= !entry;
        for (size_t i = 0; i < read->columns.count; i++) {
            const char *name = read->columns.items[i];
            const catalog_column *column = entry ? catalog_find_column(entry, name) : NULL;
            found.hidden |= !column;
            found.secret |= column ? column->is_secret : secret_by_name(name, false);
        }
    }
    return found;
}

/* Whether the view reads a column of this name that holds no secret. */
static bool passes_through(const source_catalog *catalog, const catalog_table *view,
                           const char *name)
{
    for (size_t r = 0; r < view->reads.count; r++) {
        const catalog_table *entry = catalog_find_table(catalog, view->reads.items[r].table);
        const catalog_column *column = entry ? catalog_find_column(entry, name) : NULL;
        if (text_list_has(&view->reads.items[r].columns, name))
            return !column || !column->is_secret;
    }
    return false;
}

/* Any column that a view makes up may be the secret that it reads. Gives whether that is news. */
static bool withhold_derived(const source_catalog *catalog, catalog_table *view)
{
    bool is_news = false;
    if (!inspect_reads(catalog, view).secret)
        return false;
    for (size_t i = 0; i < view->columns.count; i++) {
        catalog_column *column = &view->columns.items[i];
        if (column->is_secret || passes_through(catalog, view, column->name))
            continue;
        secret_withhold(column);
        is_news = true;
    }
    return is_news;
}

static bool may_show_definition(const source_catalog *catalog, const catalog_table *view,
                                bool shows_values)
{
    if (!view->definition || strlen(view->definition) > DEFINITION_MAX_BYTES)
        return false;
    findings found = inspect_reads(catalog, view);
    return !found.hidden && !secret_by_form(view->definition) &&
           ((shows_values && !found.secret) || !ddl_has_string(view->definition));
}

static void drop_definition(catalog_table *view)
{
    free(view->definition);
    view->definition = NULL;
    for (size_t i = 0; i < view->reads.count; i++) {
        free(view->reads.items[i].table);
        text_list_release(&view->reads.items[i].columns);
    }
    view->reads.count = 0;
}

void declared_settle(source_catalog *catalog, bool shows_values)
{
    catalog_table *tables = catalog->tables.items;
    for (size_t t = 0; t < catalog->tables.count; t++)
        for (size_t i = 0; i < tables[t].columns.count; i++)
            if (secret_column(&tables[t], &tables[t].columns.items[i]))
                secret_withhold(&tables[t].columns.items[i]);
    for (bool spreads = true; spreads;) {
        spreads = false;
        for (size_t t = 0; t < catalog->tables.count; t++)
            spreads |= withhold_derived(catalog, &tables[t]);
    }
    for (size_t t = 0; t < catalog->tables.count; t++)
        if (!may_show_definition(catalog, &tables[t], shows_values))
            drop_definition(&tables[t]);
}
