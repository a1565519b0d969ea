/* SQLite compiles the query against empty tables in the catalog's shape. It is never run. */
#include "common/text.h"
#include "eval/data/names.h"
#include "eval/metrics/references.h"
#include <sqlite3.h>

/* The columns of EXPLAIN. */
enum { LISTING_OPCODE = 1, LISTING_P1, LISTING_P2 };
enum { CURSORS_MAX = 1024 };

typedef struct {
    long page;
    const catalog_table *table;
} root;

typedef struct {
    sqlite3 *handle;
    const source_catalog *catalog;
    LIST_OF(root) roots;
    read_list *found;
} mirror;

static void create_table(sqlite3 *handle, const catalog_table *described)
{
    sqlite3_str *text = sqlite3_str_new(handle);
    sqlite3_str_appendf(text, "CREATE TABLE \"%w\" (", described->name);
    for (size_t index = 0; index < described->columns.count; index++)
        sqlite3_str_appendf(text, "%s\"%w\"", index ? ", " : "",
                            described->columns.items[index].name);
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
    *LIST_ADD(&self->roots) =
        (root){strtol(values[0], NULL, 10), table_named(self->catalog, values[1])};
    return SQLITE_OK;
}

static const catalog_table *table_at(const mirror *self, long root_page)
{
    for (size_t index = 0; index < self->roots.count; index++)
        if (self->roots.items[index].page == root_page)
            return self->roots.items[index].table;
    return NULL;
}

/* Some pragmas act while they are compiled, so nothing but a read gets that far. */
static int note_read(void *context, int action, const char *name, const char *column,
                     const char *schema, const char *view)
{
    (void)schema;
    (void)view;
    mirror *self = context;
    if (action == SQLITE_READ) {
        const catalog_table *described = table_named(self->catalog, name);
        reads_add(self->found, described, column_named(described, column));
    }
    return action == SQLITE_PRAGMA ? SQLITE_DENY : SQLITE_OK;
}

/* The authorizer is silent on what USING and NATURAL JOIN compare; the compiled program is not. */
static void read_program(mirror *self, sqlite3_stmt *listing)
{
    const catalog_table *opened[CURSORS_MAX] = {0};
    while (sqlite3_step(listing) == SQLITE_ROW) {
        const char *opcode = (const char *)sqlite3_column_text(listing, LISTING_OPCODE);
        int cursor = sqlite3_column_int(listing, LISTING_P1);
        if (cursor < 0 || cursor >= CURSORS_MAX)
            continue;
        if (text_equal(opcode, "OpenRead")) {
            opened[cursor] = table_at(self, sqlite3_column_int(listing, LISTING_P2));
            reads_add(self->found, opened[cursor], NULL);
        } else if (text_equal(opcode, "Column") && opened[cursor]) {
            size_t position = (size_t)sqlite3_column_int(listing, LISTING_P2);
            if (position < opened[cursor]->columns.count)
                reads_add(self->found, opened[cursor], &opened[cursor]->columns.items[position]);
        }
    }
}

bool references_in_sqlite(const char *query, const source_catalog *catalog, read_list *found)
{
    mirror self = {.catalog = catalog, .found = found};
    sqlite3_open(":memory:", &self.handle);
    for (size_t index = 0; index < catalog->tables.count; index++)
        create_table(self.handle, &catalog->tables.items[index]);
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
    free(self.roots.items);
    return parsed;
}
