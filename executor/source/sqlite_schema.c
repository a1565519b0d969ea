#include "executor/source/sqlite_schema.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/catalog.h"
#include <strings.h>

/* The columns of PRAGMA table_list and of PRAGMA table_xinfo. */
enum { LIST_NAME = 1, LIST_TYPE = 2, LIST_WITHOUT_ROWID = 4 };
enum { INFO_NAME = 1, INFO_TYPE = 2, INFO_NOT_NULL = 3, INFO_KEY = 5, INFO_HIDDEN = 6 };
enum { HIDDEN_BY_MODULE = 1 };

static const char *text_at(const json_t *row, size_t column)
{
    return json_string_value(json_array_get(row, column));
}

static json_int_t integer_at(const json_t *row, size_t column)
{
    return json_integer_value(json_array_get(row, column));
}

typedef struct {
    access_rules *rules;
    const char *view;
    bool reads_denied;
} view_trial;

static bool has_internal_name(const char *relation)
{
    return sqlite3_strnicmp(relation, "sqlite_", sizeof "sqlite_" - 1) == 0;
}

static bool note_read(void *context, const char *relation, const char *column, failure *why)
{
    (void)why;
    view_trial *trial = context;
    /* SQLite's own tables hold the definitions and statistics of hidden ones. */
    if (has_internal_name(relation))
        trial->reads_denied |= access_restricts(trial->rules);
    else if (strcasecmp(relation, trial->view) != 0)
        trial->reads_denied |= access_denies(trial->rules, (column_path){"main", relation, column});
    return true;
}

/* Compiles a read of the whole table: a view may be broken, or may show what is denied. */
static bool try_table(sqlite_file *file, view_trial *trial, failure *why)
{
    char *sql = sqlite3_mprintf("SELECT * FROM \"%w\"", trial->view);
    file->guard.may_read = note_read;
    file->guard.context = trial;
    sqlite3_stmt *statement = sqlite_guard_prepare(&file->guard, sql ? sql : "", why);
    file->guard.may_read = NULL;
    sqlite3_finalize(statement);
    sqlite3_free(sql);
    return statement != NULL;
}

/* Gives the number of visible columns. */
static size_t add_columns(json_t *relation, const char *name, const json_t *rows,
                          access_rules *rules)
{
    size_t visible = 0;
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        if (integer_at(row, INFO_HIDDEN) == HIDDEN_BY_MODULE)
            continue;
        bool shown = access_shows(rules, (column_path){"main", name, text_at(row, INFO_NAME)});
        visible += shown;
        if (!shown)
            field_set_flag(relation, "partial", true);
        json_array_append_new(field(relation, "columns"),
                              json_pack("{sOsOsbsIsb}", "name", json_array_get(row, INFO_NAME),
                                        "type", json_array_get(row, INFO_TYPE), "nullable",
                                        !integer_at(row, INFO_NOT_NULL), "key",
                                        integer_at(row, INFO_KEY), "hidden", !shown));
    }
    return visible;
}

static bool add_definition(sqlite_file *file, json_t *relation, const char *name, failure *why)
{
    json_t *rows =
        sqlite_file_rows(file, why, "SELECT sql FROM sqlite_master WHERE name = %Q", name);
    field_set_text(relation, "virtual", text_at(json_array_get(rows, 0), 0));
    json_decref(rows);
    return rows != NULL;
}

/* False when the table is broken. A hidden one is left out. */
static bool add_table(sqlite_file *file, json_t *schema, const json_t *listed, access_rules *rules,
                      failure *why)
{
    const char *name = text_at(listed, LIST_NAME);
    const char *type = text_at(listed, LIST_TYPE);
    bool is_view = text_equal(type, "view");
    view_trial trial = {.rules = rules, .view = name};
    if (!try_table(file, &trial, why))
        return false;
    json_t *rows = sqlite_file_rows(file, why, "PRAGMA main.table_xinfo(%Q)", name);
    if (!rows)
        return false;
    json_t *relation = json_pack("{sss[]}", "kind", is_view ? "view" : "table", "columns");
    field_set_flag(relation, "has_rowid", !is_view && !integer_at(listed, LIST_WITHOUT_ROWID));
    bool visible = add_columns(relation, name, rows, rules) > 0 && !(is_view && trial.reads_denied);
    /* MATCH on any column of a full-text table can search the others, so it is all or nothing. */
    bool is_virtual = text_equal(type, "virtual");
    visible &= !(is_virtual && field_flag(relation, "partial"));
    bool read = !is_virtual || add_definition(file, relation, name, why);
    if (visible && read)
        field_set(schema, name, relation);
    json_decref(relation);
    json_decref(rows);
    return read;
}

static int by_name(const void *left, const void *right)
{
    return strcasecmp(text_at(*(json_t *const *)left, LIST_NAME),
                      text_at(*(json_t *const *)right, LIST_NAME));
}

/* SQLite's own tables, and those in which a virtual table keeps its data. */
static bool is_internal(const json_t *listed)
{
    return text_equal(text_at(listed, LIST_TYPE), "shadow") ||
           has_internal_name(text_at(listed, LIST_NAME));
}

json_t *sqlite_read_schema(sqlite_file *file, access_rules *rules, json_t *warnings, failure *why)
{
    /* Reading a table makes SQLite notice another process's changes; PRAGMA table_list does not. */
    json_decref(sqlite_file_rows(file, why, "SELECT 1 FROM sqlite_master LIMIT 1"));
    sqlite_guard_quoted_strings(&file->guard, true);
    json_t *list = sqlite_file_rows(file, why, "PRAGMA main.table_list");
    size_t count = json_array_size(list);
    AUTO_FREE json_t **sorted = memory_new(count + 1, sizeof(json_t *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_array_get(list, i);
    qsort(sorted, count, sizeof(json_t *), by_name);

    json_t *schema = list ? json_object() : NULL;
    for (size_t i = 0; schema && i < count; i++) {
        if (is_internal(sorted[i]) || add_table(file, schema, sorted[i], rules, why))
            continue;
        const char *name = text_at(sorted[i], LIST_NAME);
        if (file->stopped || sqlite3_errcode(file->handle) == SQLITE_BUSY) {
            sqlite_file_failed(file, why);
            json_decref(schema);
            schema = NULL;
        } else if (warnings && access_shows(rules, (column_path){"main", name, ""})) {
            json_array_append_new(warnings, catalog_skip_notice(name, why->message));
        }
    }
    sqlite_guard_quoted_strings(&file->guard, false);
    json_decref(list);
    return schema;
}
