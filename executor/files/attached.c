#include "executor/files/attached.h"
#include "common/clock.h"
#include "common/text.h"
#include "executor/files/errors.h"
#include "executor/profile/declared.h"
#include "executor/source/catalog.h"
#include <string.h>

enum { DETACH_MS = 5000 };

/* A query that knew it could name the file's macros and types. */
static char *alias_of(const source_file *file)
{
    static digest secret;
    if (!*secret.hex)
        secret = digest_random();
    return text_format(ATTACHED_PREFIX "%.16s%.16s", secret.hex, file->version.hex);
}

bool attach_file(duck_engine *engine, source_call *call, const source_file *file, failure *why)
{
    AUTO_FREE char *path = duck_quote_text(file->path);
    AUTO_FREE char *alias = alias_of(file);
    if (engine_run(engine, call, why, "ATTACH IF NOT EXISTS %s AS %s (TYPE duckdb, READ_ONLY)",
                   path, alias))
        return true;
    return why->cause == CAUSE_LOCKED &&
           failure_reword(why, KIND_EXECUTION_FAILED,
                          "%s is locked: another program has it open for writing", file->path);
}

void detach_file(duck_engine *engine, const source_file *file)
{
    source_call own = {.deadline_ms = clock_monotonic_ms() + DETACH_MS, .cancel_fd = -1};
    AUTO_FREE char *alias = alias_of(file);
    failure ignored;
    engine_run(engine, &own, &ignored, "DETACH DATABASE IF EXISTS %s", alias);
}

bool attached_list_tables(duck_engine *engine, source_call *call, const source_file *file,
                          bool hides_views, table_list *tables, failure *why)
{
    AUTO_FREE char *alias = alias_of(file);
    json_auto_t *rows = engine_rows(
        engine, call, why,
        "SELECT schema_name, table_name, false FROM duckdb_tables() WHERE database_name = '%s' "
        "UNION ALL SELECT schema_name, view_name, true FROM duckdb_views() "
        "WHERE database_name = '%s' AND NOT internal ORDER BY ALL",
        alias, alias);
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        file_table *added = tables_add(tables, file, row_text(row, 0), row_text(row, 1));
        AUTO_FREE char *schema = duck_quote_name(added->schema);
        AUTO_FREE char *name = duck_quote_name(added->own_name);
        added->is_view = json_is_true(json_array_get(row, 2));
        if (added->is_view && hides_views)
            remark_add(&added->remarks, REMARK_REFUSED, NULL,
                       "it is a view, and askq cannot tell whether it reads what is hidden");
        else
            added->from = text_format("%s.%s.%s", alias, schema, name);
    }
    return rows != NULL;
}

typedef struct {
    const source_file *file;
    const table_list *tables;
    source_catalog *catalog;
} declarations;

static catalog_table *entry_of(const declarations *self, const char *schema, const char *name)
{
    for (size_t i = 0; i < self->tables->count; i++) {
        const file_table *each = &self->tables->items[i];
        if (each->file != self->file || !text_equal(each->schema, schema) ||
            !text_equal(each->own_name, name))
            continue;
        AUTO_FREE char *full_name = file_table_full_name(each);
        return catalog_find_table(self->catalog, full_name);
    }
    return NULL;
}

/* Schema, table, column or NULL, comment, and whether it may be NULL. */
static void add_comment(const declarations *self, const json_t *row)
{
    catalog_table *entry = entry_of(self, row_text(row, 0), row_text(row, 1));
    const char *column_name = row_text(row, 2);
    catalog_column *column = entry && column_name ? catalog_find_column(entry, column_name) : NULL;
    if (entry && !column_name)
        entry->comment = text_copy(row_text(row, 3));
    if (!column)
        return;
    column->comment = text_copy(row_text(row, 3));
    column->nullable = json_is_true(json_array_get(row, 4));
}

/* False if any of them is hidden. */
static bool read_names(const char *list, const catalog_table *entry, text_list *out)
{
    json_auto_t *names = json_loads(list ? list : "", 0, NULL);
    for (size_t i = 0; entry && i < json_array_size(names); i++)
        if (catalog_find_column(entry, row_text(names, i)))
            text_list_add(out, row_text(names, i));
    return out->count > 0 && out->count == json_array_size(names);
}

/* Schema, table, kind, columns, and the table and columns that it refers to. */
static void add_key(const declarations *self, const json_t *row)
{
    catalog_table *entry = entry_of(self, row_text(row, 0), row_text(row, 1));
    const catalog_table *parent = entry_of(self, row_text(row, 0), row_text(row, 4));
    AUTO_TEXTS text_list columns = {0};
    AUTO_TEXTS text_list references = {0};
    if (!entry || !read_names(row_text(row, 3), entry, &columns))
        return;
    if (text_equal(row_text(row, 2), "PRIMARY KEY"))
        text_list_copy(&entry->primary_key, &columns);
    else if (text_equal(row_text(row, 2), "UNIQUE"))
        declared_add_unique(entry, &columns);
    else if (parent && read_names(row_text(row, 5), parent, &references))
        catalog_add_foreign_key(entry, &columns, parent->name, &references);
}

bool attached_read_declared(duck_engine *engine, source_call *call, const source_file *file,
                            const table_list *tables, source_catalog *catalog, failure *why)
{
    declarations self = {file, tables, catalog};
    AUTO_FREE char *alias = alias_of(file);
    json_auto_t *comments = engine_rows(
        engine, call, why,
        "SELECT schema_name, table_name, NULL::VARCHAR, comment, true FROM duckdb_tables() "
        "WHERE database_name = '%s' UNION ALL "
        "SELECT schema_name, table_name, column_name, comment, is_nullable FROM duckdb_columns() "
        "WHERE database_name = '%s' AND NOT internal",
        alias, alias);
    if (!comments)
        return false;
    json_auto_t *keys = engine_rows(
        engine, call, why,
        "SELECT schema_name, table_name, constraint_type, to_json(constraint_column_names), "
        "referenced_table, to_json(referenced_column_names) FROM duckdb_constraints() "
        "WHERE database_name = '%s' AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN "
        "KEY')",
        alias);
    for (size_t i = 0; i < json_array_size(comments); i++)
        add_comment(&self, json_array_get(comments, i));
    for (size_t i = 0; i < json_array_size(keys); i++)
        add_key(&self, json_array_get(keys, i));
    return keys != NULL;
}
