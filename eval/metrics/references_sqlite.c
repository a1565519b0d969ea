/* SQLite compiles the query against empty tables in the catalog's shape. It is never run. */
#include "common/json.h"
#include "common/text.h"
#include "eval/data/databases.h"
#include "eval/metrics/references.h"
#include <sqlite3.h>

/* The columns of EXPLAIN. */
enum { LISTING_OPCODE = 1, LISTING_P1, LISTING_P2 };
enum { CURSORS_MAX = 1024 };

typedef struct {
    sqlite3 *handle;
    const json_t *tables;
    json_t *by_root_page;
    json_t *found;
} mirror;

static void create_table(sqlite3 *handle, const json_t *described)
{
    sqlite3_str *text = sqlite3_str_new(handle);
    sqlite3_str_appendf(text, "CREATE TABLE \"%w\" (", field_text_or(described, "name", ""));
    size_t index;
    json_t *column;
    json_array_foreach (field(described, "columns"), index, column)
        sqlite3_str_appendf(text, "%s\"%w\"", index ? ", " : "", field_text_or(column, "name", ""));
    sqlite3_str_appendall(text, ")");
    char *statement = sqlite3_str_finish(text);
    sqlite3_exec(handle, statement, NULL, NULL, NULL);
    sqlite3_free(statement);
}

static int note_root_page(void *context, int count, char **values, char **names)
{
    (void)count;
    (void)names;
    mirror *self = context;
    field_set(self->by_root_page, values[0], find_named(self->tables, values[1]));
    return SQLITE_OK;
}

/* Some pragmas act while they are compiled, so nothing but a read gets that far. */
static int note_read(void *context, int action, const char *name, const char *column,
                     const char *schema, const char *view)
{
    (void)schema;
    (void)view;
    mirror *self = context;
    if (action == SQLITE_READ)
        references_add(self->found, find_named(self->tables, name), column);
    return action == SQLITE_PRAGMA ? SQLITE_DENY : SQLITE_OK;
}

/* The authorizer is silent on what USING and NATURAL JOIN compare; the compiled program is not. */
static void read_program(mirror *self, sqlite3_stmt *listing)
{
    const json_t *opened[CURSORS_MAX] = {0};
    while (sqlite3_step(listing) == SQLITE_ROW) {
        const char *opcode = (const char *)sqlite3_column_text(listing, LISTING_OPCODE);
        int cursor = sqlite3_column_int(listing, LISTING_P1);
        if (cursor < 0 || cursor >= CURSORS_MAX)
            continue;
        if (text_equal(opcode, "OpenRead")) {
            const char *root_page = (const char *)sqlite3_column_text(listing, LISTING_P2);
            opened[cursor] = field(self->by_root_page, root_page);
            references_add(self->found, opened[cursor], "");
        } else if (text_equal(opcode, "Column")) {
            size_t position = (size_t)sqlite3_column_int(listing, LISTING_P2);
            const json_t *column = json_array_get(field(opened[cursor], "columns"), position);
            references_add(self->found, opened[cursor], field_text_or(column, "name", ""));
        }
    }
}

bool references_in_sqlite(const char *query, const json_t *catalog, json_t *found)
{
    json_auto_t *by_root_page = json_object();
    mirror self = {NULL, field(catalog, "tables"), by_root_page, found};
    sqlite3_open(":memory:", &self.handle);
    for (size_t index = 0; index < json_array_size(self.tables); index++)
        create_table(self.handle, json_array_get(self.tables, index));
    sqlite3_exec(self.handle,
                 "PRAGMA automatic_index = off; SELECT rootpage, name FROM sqlite_master",
                 note_root_page, &self, NULL);
    sqlite3_set_authorizer(self.handle, note_read, &self);

    char *explained = sqlite3_mprintf("EXPLAIN %s", query);
    sqlite3_stmt *listing = NULL;
    bool parsed = sqlite3_prepare_v2(self.handle, explained, -1, &listing, NULL) == SQLITE_OK &&
                  sqlite3_stmt_isexplain(listing) == 1;
    if (parsed)
        read_program(&self, listing);
    sqlite3_finalize(listing);
    sqlite3_free(explained);
    sqlite3_close(self.handle);
    return parsed;
}
