/* A SQLite file, open for reading under the guard, with work that stops at a call's limits. */
#pragma once
#include "executor/guard/sqlite.h"
#include "executor/source/driver.h"
#include "executor/source/query_cache.h"

/* The statements that stand round every query. Compiling them costs more than a short query does.
 */
typedef enum { ROUTINE_BEGIN, ROUTINE_SCHEMA_VERSION, ROUTINE_END, ROUTINE_COUNT } sqlite_routine;

typedef struct {
    sqlite3 *handle; /* NULL while closed */
    sqlite_guard guard;
    sqlite3_stmt *routines[ROUTINE_COUNT]; /* each compiled when first run */
    query_cache statements;                /* of recent queries that passed the guard */
    source_call *call;                     /* the one being served */
    int64_t next_poll_ms;
    int64_t lock_timeout_ms;
    bool stopped; /* by the call's limits; `stop` says which */
    failure stop;
} sqlite_file;

/* Sets the library's limits and the zone of 'localtime' for this process, and has it load what it
 * would otherwise read from other files later. */
void sqlite_library_start(const char *zone);

bool sqlite_file_open(sqlite_file *self, const source_config *config, source_call *call,
                      failure *why);
void sqlite_file_close(sqlite_file *self);
/* Puts later work under this call's limits. */
void sqlite_file_serve(sqlite_file *self, source_call *call);
/* Fills in why the last step failed, and returns false. */
bool sqlite_file_failed(const sqlite_file *self, failure *why);

/* Runs one of askq's own statements, formatted by sqlite3_mprintf. Gives a new array of rows, each
 * an array of integers, strings and nulls, or NULL on failure. */
json_t *sqlite_file_rows(sqlite_file *self, failure *why, const char *format, ...);
/* `value`, which may be NULL, gets the integer that the statement gives. */
bool sqlite_file_run(sqlite_file *self, sqlite_routine which, int64_t *value, failure *why);

/* Hands over the statement that was kept for this query, ready to run. NULL when there is none. */
sqlite3_stmt *sqlite_file_take_kept(sqlite_file *self, const char *query);
/* Takes a statement that the guard prepared, and keeps it for a while unless the file is closed. */
void sqlite_file_keep(sqlite_file *self, const char *query, sqlite3_stmt *statement);

static inline cell sqlite_cell(sqlite3_stmt *statement, int column)
{
    /* One look-up serves the type and the content; with one thread the value needs no lock. Plain
     * variables keep the cell in registers until it is passed on. */
    sqlite3_value *value = sqlite3_column_value(statement, column);
    int type = sqlite3_value_type(value);
    cell_kind kind = CELL_NULL;
    int64_t integer = 0;
    double real = 0;
    const char *text = NULL;
    if (type == SQLITE_INTEGER) {
        kind = CELL_INTEGER;
        integer = sqlite3_value_int64(value);
    } else if (type == SQLITE_FLOAT) {
        kind = CELL_FLOAT;
        real = sqlite3_value_double(value);
    } else if (type == SQLITE_TEXT) {
        kind = CELL_TEXT;
        text = (const char *)sqlite3_value_text(value);
    } else if (type == SQLITE_BLOB) {
        kind = CELL_BINARY;
        text = sqlite3_value_blob(value);
    }
    /* An empty blob has no address. Text has none only without memory, which fails the next step.
     */
    size_t size = text ? (size_t)sqlite3_value_bytes(value) : 0;
    return (cell){kind, integer, real, text ? text : "", size};
}
