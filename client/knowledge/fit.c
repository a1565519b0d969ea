#include "client/knowledge/fit.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/dialect.h"
#include "proto/plan.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char *without_schema(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot ? dot + 1 : name;
}

static bool fail_unknown(failure *why, const char *what, const char *name, const char **known)
{
    const char *nearest = text_nearest(name, known);
    if (nearest)
        return fail(why, KIND_INVALID_REQUEST, "%s \"%.200s\"; did you mean \"%s\"?", what, name,
                    nearest);
    return fail(why, KIND_INVALID_REQUEST, "%s \"%.200s\"", what, name);
}

/* The catalog leaves out the default schema, and a person may leave out any. */
static bool differs_by_schema(const char *known, const char *name)
{
    bool in_default = strncasecmp(name, "public.", strlen("public.")) == 0 ||
                      strncasecmp(name, "main.", strlen("main.")) == 0;
    return strcasecmp(without_schema(known), name) == 0 ||
           (in_default && strcasecmp(known, without_schema(name)) == 0);
}

const catalog_table *fit_find_table(const source_catalog *catalog, const char *name, failure *why)
{
    const catalog_table *found = catalog_find_table(catalog, name);
    if (found)
        return found;
    size_t matches = 0;
    AUTO_FREE const char **known =
        (const char **)memory_new(catalog->tables.count + 1, sizeof *known);
    for (size_t i = 0; i < catalog->tables.count; i++) {
        const catalog_table *entry = &catalog->tables.items[i];
        known[i] = entry->name;
        if (strcasecmp(entry->name, name) == 0 || text_equal(entry->sql_name, name))
            return entry;
        if (differs_by_schema(entry->name, name) && matches++ == 0)
            found = entry;
    }
    if (matches > 1)
        fail(why, KIND_INVALID_REQUEST,
             "several schemas have a table \"%s\"; name one, as in \"%s\"", name, found->name);
    else if (matches == 0)
        fail_unknown(why, "there is no table", name, known);
    return matches == 1 ? found : NULL;
}

/* `name` is a JSON string, which is changed in place. */
static bool fit_column(const catalog_table *entry, json_t *name, failure *why)
{
    const char *given = json_is_string(name) ? json_string_value(name) : "";
    if (catalog_find_column(entry, given))
        return true;
    AUTO_FREE const char **known =
        (const char **)memory_new(entry->columns.count + 1, sizeof *known);
    for (size_t i = 0; i < entry->columns.count; i++) {
        const catalog_column *column = &entry->columns.items[i];
        known[i] = column->name;
        if (strcasecmp(column->name, given) == 0 || text_equal(column->sql_name, given))
            return json_string_set(name, column->name) == 0;
    }
    AUTO_FREE char *what = text_format("%s has no column", entry->name);
    return fail_unknown(why, what, given, known);
}

static bool fit_columns(const catalog_table *entry, const json_t *names, failure *why)
{
    size_t index;
    json_t *name;
    json_array_foreach (names, index, name)
        if (!fit_column(entry, name, why))
            return false;
    return true;
}

static const catalog_table *fit_table(const source_catalog *catalog, json_t *item, const char *key,
                                      failure *why)
{
    const catalog_table *entry = fit_find_table(catalog, field_text_or(item, key, ""), why);
    if (entry)
        field_set_text(item, key, entry->name);
    return entry;
}

/* A description may name its subject as TABLE.COLUMN. */
static void split_subject(const source_catalog *catalog, json_t *item)
{
    AUTO_FREE char *subject = text_copy(field_text_or(item, "table", ""));
    char *dot = strrchr(subject, '.');
    failure ignored;
    if (!dot || field(item, "column") || fit_find_table(catalog, subject, &ignored))
        return;
    *dot = '\0';
    field_set_text(item, "table", subject);
    field_set_text(item, "column", dot + 1);
}

/* SQL has the text twice, in brackets and in a CASE, which only a whole expression passes. It
 * ends a line, since it may end in a comment. */
static char *query_around(const dialect *language, const catalog_table *entry, const char *text,
                          bool is_condition)
{
    const char *from = entry->sql_name;
    if (language->is_sql && is_condition)
        return text_format("SELECT 1 FROM %s WHERE (\n%s\n) AND CASE WHEN %s\nTHEN 1 END = 1", from,
                           text, text);
    if (language->is_sql)
        return text_format("SELECT (\n%s\n), CASE WHEN 1 = 1 THEN %s\nEND FROM %s", text, text,
                           from);
    if (language->starts_with_table)
        return text_format("%s | %s %s", from, is_condition ? "where" : "extend", text);
    return text_format("FROM %s | %s %s", from, is_condition ? "WHERE" : "EVAL", text);
}

/* All that can be asked of a query on another database, which is shown and never run. */
static bool check_begins_as_query(const dialect *language, const char *query, failure *why)
{
    static const char *const reading[] = {"select", "with", "values", NULL};
    query += strspn(query, " \t\r\n(");
    for (const char *const *word = language->is_sql ? reading : language->first_words; *word;
         word++)
        if (strncasecmp(query, *word, strlen(*word)) == 0 &&
            !isalnum((unsigned char)query[strlen(*word)]))
            return true;
    return language->starts_with_table ||
           fail(why, KIND_INVALID_SQL, "it does not begin as a query does");
}

static bool fit_example(const dialect *language, const json_t *item, text_list *queries,
                        failure *why)
{
    run_plan *plan = field(item, "plan") ? plan_decode(field(item, "plan"), NULL, why)
                                         : plan_of_query(field_text_or(item, "sql", ""));
    bool fits = plan != NULL;
    for (size_t i = 0; fits && i < plan->blocks.count; i++) {
        const planned_block *block = &plan->blocks.items[i];
        /* Whoever may read this source would be shown another's names and values. */
        if (block->db)
            fits = fail(why, KIND_INVALID_REQUEST,
                        "an example belongs to one database, so its blocks may not have \"db\"");
        else if (block->type == BLOCK_QUERY && field(item, "db_id"))
            fits = check_begins_as_query(language, block->sql, why);
        else if (block->type == BLOCK_QUERY)
            text_list_add(queries, block->sql);
    }
    plan_destroy(&plan);
    return fits;
}

bool fit_note(const source_catalog *catalog, note_list list, json_t *item, text_list *queries,
              failure *why)
{
    const dialect *language = dialect_or_sql(catalog->dialect);
    if (list == NOTES_EXAMPLES)
        return fit_example(language, item, queries, why);
    if (!*field_text_or(item, "table", ""))
        return true;
    if (list == NOTES_DESCRIPTIONS)
        split_subject(catalog, item);
    const catalog_table *entry = fit_table(catalog, item, "table", why);
    if (!entry || (field(item, "column") && !fit_column(entry, field(item, "column"), why)))
        return false;
    if (list == NOTES_RELATIONSHIPS) {
        const catalog_table *parent = fit_table(catalog, item, "parent", why);
        return parent && fit_columns(entry, field(item, "columns"), why) &&
               fit_columns(parent, field(item, "references"), why);
    }
    const char *text = field_text(item, list == NOTES_FILTERS ? "condition" : "sql");
    if (text)
        *LIST_ADD(queries) = query_around(language, entry, text, list == NOTES_FILTERS);
    return true;
}
