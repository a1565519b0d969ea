#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/catalog.h"
#include "executor/source/sqlite_declared.h"
#include "executor/source/sqlite_schema.h"
#include "executor/source/survey.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

/* The columns of PRAGMA foreign_key_list. */
enum { KEY_ID = 0, KEY_TABLE = 2, KEY_FROM = 3, KEY_TO = 4 };

/* The caller frees the result with sqlite3_free. */
static char *spell(const char *name)
{
    bool plain =
        *name && !isdigit((unsigned char)*name) && !sqlite3_keyword_check(name, (int)strlen(name));
    for (const char *at = name; *at; at++)
        plain &= isalnum((unsigned char)*at) || *at == '_';
    return sqlite3_mprintf(plain ? "%s" : "\"%w\"", name);
}

/* A visible column's name as its table spells it, or NULL. With no name, the column at that place
 * of the primary key. */
static const char *find_column(const json_t *relation, const char *name, size_t key_place)
{
    size_t index;
    json_t *column;
    json_array_foreach (field(relation, "columns"), index, column) {
        bool found = name ? strcasecmp(field_text(column, "name"), name) == 0
                          : field_integer(column, "key", 0) == (int64_t)key_place;
        if (found && !field_flag(column, "hidden"))
            return field_text(column, "name");
    }
    return NULL;
}

static const char *find_table(json_t *schema, const char *name)
{
    if (field(schema, name))
        return name;
    const char *candidate;
    json_t *relation;
    json_object_foreach (schema, candidate, relation)
        if (strcasecmp(candidate, name) == 0)
            return candidate;
    return NULL;
}

static catalog_table *add_table(source_catalog *catalog, const char *name, const json_t *relation)
{
    char *spelt = spell(name);
    catalog_table *entry = catalog_add_table(catalog, name, spelt, field_text(relation, "kind"));
    sqlite3_free(spelt);
    size_t key_size = 0;
    size_t index;
    json_t *column;
    json_array_foreach (field(relation, "columns"), index, column) {
        key_size += field_integer(column, "key", 0) > 0;
        if (field_flag(column, "hidden"))
            continue;
        spelt = spell(field_text(column, "name"));
        catalog_column *added = catalog_add_column(entry, field_text(column, "name"), spelt,
                                                   field_text(column, "type"));
        added->nullable = field_flag(column, "nullable") && !field_integer(column, "key", 0);
        sqlite3_free(spelt);
    }
    for (size_t place = 1; place <= key_size && find_column(relation, NULL, place); place++)
        text_list_add(&entry->primary_key, find_column(relation, NULL, place));
    if (entry->primary_key.count < key_size)
        text_list_release(&entry->primary_key);
    return entry;
}

/* Adds the key in rows [first, end), unless any part of it is hidden or missing. */
static void add_foreign_key(catalog_table *entry, json_t *schema, const json_t *rows, size_t first,
                            size_t end)
{
    const char *parent = find_table(
        schema, json_string_value(json_array_get(json_array_get(rows, first), KEY_TABLE)));
    if (!parent)
        return;
    AUTO_TEXTS text_list columns = {0};
    AUTO_TEXTS text_list references = {0};
    for (size_t i = first; i < end; i++) {
        const json_t *row = json_array_get(rows, i);
        const char *from = find_column(field(schema, entry->name),
                                       json_string_value(json_array_get(row, KEY_FROM)), 0);
        const char *to = find_column(field(schema, parent),
                                     json_string_value(json_array_get(row, KEY_TO)), i - first + 1);
        if (!from || !to)
            return;
        text_list_add(&columns, from);
        text_list_add(&references, to);
    }
    catalog_add_foreign_key(entry, &columns, parent, &references);
}

static void add_foreign_keys(sqlite_file *file, catalog_table *entry, json_t *schema)
{
    failure ignored;
    json_t *rows =
        sqlite_file_rows(file, &ignored, "PRAGMA main.foreign_key_list(%Q)", entry->name);
    /* SQLite lists the keys last to first. */
    for (size_t end = json_array_size(rows), first; end > 0; end = first) {
        const json_t *id = json_array_get(json_array_get(rows, end - 1), KEY_ID);
        for (first = end - 1; first > 0; first--)
            if (!json_equal(json_array_get(json_array_get(rows, first - 1), KEY_ID), id))
                break;
        add_foreign_key(entry, schema, rows, first, end);
    }
    json_decref(rows);
}

/* Puts the file back under the whole call's limits, after a statement under its own. */
static void resume(sqlite_file *file, source_call *whole)
{
    whole->wants_new_jail |= file->call->wants_new_jail;
    sqlite_file_serve(file, whole);
}

static survey_outcome step_rows(sqlite_file *file, sqlite3_stmt *statement, survey_sink *sink,
                                void *context, failure *why)
{
    int status = SQLITE_ROW;
    for (bool wants_more = true; wants_more && (status = sqlite3_step(statement)) == SQLITE_ROW;)
        for (int i = 0; i < sqlite3_column_count(statement); i++)
            wants_more = sink(context, (size_t)i, sqlite_cell(statement, i));
    if (status == SQLITE_DONE)
        return SURVEY_ENDED;
    if (status == SQLITE_ROW || status == SQLITE_BUSY || file->stopped)
        return SURVEY_CUT;
    sqlite_file_failed(file, why);
    return SURVEY_BROKEN;
}

static survey_outcome read_rows(void *session, source_call *call, const char *sql,
                                survey_sink *sink, void *context, failure *why)
{
    sqlite_file *file = session;
    source_call *whole = file->call;
    sqlite_file_serve(file, call);
    sqlite3_stmt *statement = sqlite_guard_prepare(&file->guard, sql, why);
    survey_outcome outcome = file->stopped ? SURVEY_CUT : SURVEY_BROKEN;
    if (statement)
        outcome = step_rows(file, statement, sink, context, why);
    sqlite3_finalize(statement);
    resume(file, whole);
    return outcome;
}

/* Any column may hold text, whatever its type. */
static bool append_column(void *session, const catalog_table *entry, const catalog_column *column,
                          buffer *sql)
{
    (void)session;
    (void)entry;
    buffer_append_text(sql, column->sql_name);
    return true;
}

static void count_rows(void *session, source_call *call, catalog_table *entry)
{
    sqlite_file *file = session;
    source_call *whole = file->call;
    sqlite_file_serve(file, call);
    /* Unlike count(*), which is a single step, this can be stopped at the time limit. */
    failure ignored;
    json_auto_t *rows = sqlite_file_rows(file, &ignored, "SELECT sum(1) FROM %s", entry->sql_name);
    const json_t *count = json_array_get(json_array_get(rows, 0), 0);
    if (json_is_integer(count))
        entry->row_count = json_integer_value(count);
    resume(file, whole);
}

static const survey_driver surveyor = {
    .read = read_rows,
    .append_column = append_column,
    .count_rows = count_rows,
    .is_local = true,
};

bool sqlite_fill_catalog(sqlite_file *file, json_t *schema, const source_options *options,
                         source_catalog *catalog, failure *why)
{
    const char *name;
    json_t *relation;
    json_object_foreach (schema, name, relation)
        add_foreign_keys(file, add_table(catalog, name, relation), schema);
    sqlite_guard_quoted_strings(&file->guard, true);
    sqlite_read_declared(file, schema, catalog);
    bool sampled = survey_catalog(&surveyor, file, options, file->call, catalog, why);
    sqlite_guard_quoted_strings(&file->guard, false);
    return sampled;
}
