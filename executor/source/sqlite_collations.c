#include "executor/source/sqlite_collations.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/text.h"
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

/* Reads a text letter by letter, folded. */
typedef struct {
    const utf8proc_uint8_t *at;
    const utf8proc_uint8_t *end;
    utf8proc_option_t folding;
    utf8proc_int32_t letters[8];
    utf8proc_ssize_t count;
    utf8proc_ssize_t next;
} folder;

/* -1 at the end. An invalid byte sorts after every letter. */
static utf8proc_int32_t next_letter(folder *self)
{
    enum { PAST_UNICODE = 0x110000 };
    while (self->next >= self->count) {
        if (self->at == self->end)
            return -1;
        utf8proc_int32_t point;
        utf8proc_ssize_t size = utf8proc_iterate(self->at, self->end - self->at, &point);
        if (size <= 0)
            return PAST_UNICODE + *self->at++;
        self->at += size;
        self->next = 0;
        self->count = utf8proc_decompose_char(point, self->letters, COUNT_OF(self->letters),
                                              self->folding, NULL);
    }
    return self->letters[self->next++];
}

static int compare_folded(folder left, folder right, utf8proc_option_t folding)
{
    left.folding = right.folding = folding;
    for (;;) {
        utf8proc_int32_t one = next_letter(&left);
        utf8proc_int32_t other = next_letter(&right);
        if (one != other || one < 0)
            return one - other;
    }
}

/* A dictionary's order: by letters, then accents, then case unless that is ignored. */
static int compare(void *ignores_case, int left_size, const void *left, int right_size,
                   const void *right)
{
    const utf8proc_option_t caseless = UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE;
    folder one = {.at = left, .end = (const utf8proc_uint8_t *)left + left_size};
    folder other = {.at = right, .end = (const utf8proc_uint8_t *)right + right_size};
    int order = compare_folded(one, other, caseless | UTF8PROC_STRIPMARK);
    if (order == 0)
        order = compare_folded(one, other, caseless);
    return order != 0 || ignores_case ? order : compare_folded(one, other, 0);
}

static bool is_built_in(const char *collation)
{
    return !strcasecmp(collation, "BINARY") || !strcasecmp(collation, "NOCASE") ||
           !strcasecmp(collation, "RTRIM");
}

static bool ignores_case(const char *collation)
{
    return strcasestr(collation, "NOCASE") || strcasestr(collation, "UNICASE") ||
           strcasestr(collation, "_CI");
}

bool sqlite_lacks_collation(const sqlite_file *file)
{
    return sqlite3_extended_errcode(file->handle) == SQLITE_ERROR_MISSING_COLLSEQ;
}

static const char *first_cell(const json_t *rows, size_t row)
{
    return json_string_value(json_array_get(json_array_get(rows, row), 0));
}

static bool run(sqlite_file *file, const char *sql, failure *why)
{
    json_auto_t *rows = sqlite_file_rows(file, why, "%s", sql);
    return rows != NULL;
}

/* Adds the collations that it replaces to `missing`. */
static bool cover_table(sqlite_file *file, const char *name, json_t *missing, failure *why)
{
    json_auto_t *columns =
        sqlite_file_rows(file, why, "SELECT name FROM pragma_table_xinfo(%Q, 'main')", name);
    sqlite3_str *view = sqlite3_str_new(file->handle);
    sqlite3_str_appendf(view, "CREATE TEMP VIEW \"%w\" AS SELECT", name);
    bool is_needed = false;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *column = first_cell(columns, i);
        const char *collation = NULL;
        sqlite3_table_column_metadata(file->handle, "main", name, column, NULL, &collation, NULL,
                                      NULL, NULL);
        sqlite3_str_appendf(view, "%s \"%w\"", i ? "," : "", column);
        if (collation && !is_built_in(collation)) {
            sqlite3_str_appendf(view, " COLLATE askq_%s",
                                ignores_case(collation) ? "caseless" : "exact");
            field_set_flag(missing, collation, ignores_case(collation));
            is_needed = true;
        }
        sqlite3_str_appendf(view, " AS \"%w\"", column);
    }
    sqlite3_str_appendf(view, " FROM main.\"%w\"", name);
    char *sql = sqlite3_str_finish(view);
    bool covered = columns && (!is_needed || run(file, sql, why));
    sqlite3_free(sql);
    return covered;
}

/* A stored view reads only stored tables. Its temporary copy reads their covers. */
static bool copy_views(sqlite_file *file, failure *why)
{
    json_auto_t *views = sqlite_file_rows(file, why,
                                          "SELECT 'CREATE TEMP' || substr(sql, 7) FROM "
                                          "main.sqlite_master WHERE sql LIKE 'CREATE VIEW %%'");
    for (size_t i = 0; i < json_array_size(views); i++)
        if (!run(file, first_cell(views, i), why))
            return false;
    return views != NULL;
}

/* That of a view is not its table's. */
static bool refuse_rowid(void *context, const char *relation, const char *column, failure *why)
{
    (void)context;
    return !text_equal(column, "ROWID") ||
           query_refuse(why, CAUSE_NOT_ALLOWED,
                        "the rowid of %s cannot be read in a query that needs an unknown collation",
                        relation);
}

static void warn(json_t *missing, json_t *warnings)
{
    const char *name;
    json_t *is_caseless;
    json_object_foreach (missing, name, is_caseless)
        json_array_append_new(
            warnings,
            notice_new(
                "unknown_collation",
                "only the file's own application has the collation %s, so its text was sorted in "
                "dictionary order and compared %s",
                name, json_is_true(is_caseless) ? "ignoring case" : "exactly"));
}

bool sqlite_cover_collations(sqlite_file *file, failure *why)
{
    sqlite3_create_collation(file->handle, "askq_exact", SQLITE_UTF8, NULL, compare);
    sqlite3_create_collation(file->handle, "askq_caseless", SQLITE_UTF8, file, compare);
    json_auto_t *tables = sqlite_file_rows(
        file, why, "SELECT name FROM main.sqlite_master WHERE sql LIKE 'CREATE TABLE %%COLLATE%%'");
    json_auto_t *missing = json_object();
    /* The file itself is open read-only, and temporary objects are in memory. */
    bool covered = tables && run(file, "PRAGMA query_only = OFF", why);
    for (size_t i = 0; covered && i < json_array_size(tables); i++)
        covered = cover_table(file, first_cell(tables, i), missing, why);
    if (!covered || !copy_views(file, why) || !run(file, "PRAGMA query_only = ON", why))
        return false;
    file->guard.may_read = refuse_rowid;
    warn(missing, file->call->warnings);
    return true;
}
