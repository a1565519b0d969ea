#include "executor/source/sqlite_declared.h"
#include "common/json.h"
#include "common/text.h"
#include "executor/profile/ddl.h"
#include "executor/profile/declared.h"
#include <strings.h>

/* The columns of PRAGMA index_list and of PRAGMA index_info. */
enum { INDEX_NAME = 1, INDEX_UNIQUE = 2, INDEX_ORIGIN = 3, INDEX_PARTIAL = 4, PART_NAME = 2 };

static const char *text_at(const json_t *row, size_t column)
{
    return json_string_value(json_array_get(row, column));
}

static void add_index(sqlite_file *file, catalog_table *entry, const char *name)
{
    failure ignored;
    json_auto_t *parts = sqlite_file_rows(file, &ignored, "PRAGMA main.index_info(%Q)", name);
    AUTO_TEXTS text_list columns = {0};
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const char *column = text_at(json_array_get(parts, i), PART_NAME);
        if (!column) /* an expression */
            return;
        text_list_add(&columns, column);
    }
    declared_add_unique(entry, &columns);
}

static void add_unique_keys(sqlite_file *file, catalog_table *entry)
{
    failure ignored;
    json_auto_t *indexes =
        sqlite_file_rows(file, &ignored, "PRAGMA main.index_list(%Q)", entry->name);
    size_t index;
    json_t *row;
    json_array_foreach (indexes, index, row)
        if (json_integer_value(json_array_get(row, INDEX_UNIQUE)) &&
            !json_integer_value(json_array_get(row, INDEX_PARTIAL)) &&
            !text_equal(text_at(row, INDEX_ORIGIN), "pk"))
            add_index(file, entry, text_at(row, INDEX_NAME));
}

/* What stands between the bracket at *at and its partner. The caller frees it. */
static char *take_bracketed(const char **at)
{
    ddl_token token = ddl_next(at);
    const char *start = *at;
    for (int depth = ddl_is(token, "("); depth > 0 && token.kind != DDL_END;) {
        token = ddl_next(at);
        depth += ddl_is(token, "(") - ddl_is(token, ")");
    }
    return text_copy_size(start, token.start > start ? (size_t)(token.start - start) : 0);
}

/* NULL unless the condition names exactly one column, hidden ones included. */
static const char *only_column(const json_t *relation, const char *condition)
{
    const char *found = NULL;
    size_t index;
    json_t *column;
    json_array_foreach (field(relation, "columns"), index, column) {
        if (!ddl_mentions(condition, field_text(column, "name")))
            continue;
        if (found)
            return NULL;
        found = field_text(column, "name");
    }
    return found;
}

static void add_checks(catalog_table *entry, const json_t *relation, const char *at)
{
    for (ddl_token token; (token = ddl_next(&at)).kind != DDL_END;) {
        if (!ddl_is(token, "check"))
            continue;
        AUTO_FREE char *condition = take_bracketed(&at);
        catalog_column *column = catalog_find_column(entry, only_column(relation, condition));
        if (column)
            declared_add_check(column, column->name, condition);
    }
}

static bool note_read(void *context, const char *table_name, const char *column, failure *why)
{
    (void)why;
    catalog_table *view = context;
    if (strcasecmp(table_name, view->name) != 0)
        declared_add_read(view, table_name, *column ? column : NULL);
    return true;
}

static bool add_reads(sqlite_file *file, catalog_table *view)
{
    failure ignored;
    AUTO_FREE char *sql = text_format("SELECT * FROM %s", view->sql_name);
    file->guard.may_read = note_read;
    file->guard.context = view;
    sqlite3_stmt *statement = sqlite_guard_prepare(&file->guard, sql, &ignored);
    file->guard.may_read = NULL;
    sqlite3_finalize(statement);
    return statement != NULL;
}

/* The authorizer is not told of a column in USING, or of a table in an unused WITH. */
static bool names_hidden(const char *query, const json_t *schema, json_t *statements)
{
    const char *name;
    json_t *statement;
    json_object_foreach (statements, name, statement) {
        const json_t *relation = field(schema, name);
        if ((relation && !field_flag(relation, "partial")) || !ddl_mentions(query, name))
            continue;
        if (!relation)
            return true;
        size_t index;
        json_t *column;
        json_array_foreach (field(relation, "columns"), index, column)
            if (field_flag(column, "hidden") && ddl_mentions(query, field_text(column, "name")))
                return true;
    }
    return false;
}

/* CREATE VIEW name [(columns)] AS query */
static const char *query_of_view(const char *at)
{
    for (ddl_token token; (token = ddl_next(&at)).kind != DDL_END && !ddl_is(token, "as");)
        continue;
    return at;
}

void sqlite_read_declared(sqlite_file *file, json_t *schema, source_catalog *catalog)
{
    failure ignored;
    json_auto_t *rows = sqlite_file_rows(
        file, &ignored, "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'view')");
    json_auto_t *statements = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_set(statements, text_at(json_array_get(rows, i), 0),
                        json_array_get(json_array_get(rows, i), 1));
    for (size_t i = 0; i < catalog->tables.count; i++) {
        catalog_table *entry = &catalog->tables.items[i];
        const char *statement = field_text_or(statements, entry->name, "");
        if (text_equal(entry->kind, "table")) {
            add_unique_keys(file, entry);
            add_checks(entry, field(schema, entry->name), statement);
        } else if (add_reads(file, entry) && *statement &&
                   !names_hidden(query_of_view(statement), schema, statements)) {
            declared_set_definition(entry, query_of_view(statement));
        }
    }
}
