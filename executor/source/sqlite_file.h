/* A SQLite file, open for reading under the guard, with work that stops at a call's limits. */
#pragma once
#include "executor/guard/sqlite.h"
#include "executor/source/source.h"

typedef struct {
    sqlite3 *handle; /* NULL while closed */
    sqlite_guard guard;
    source_call *call; /* the one being served */
    int64_t next_poll_ms;
    int64_t lock_timeout_ms;
    bool stopped; /* by the call's limits; `stop` says which */
    failure stop;
} sqlite_file;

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

static inline cell sqlite_cell(sqlite3_stmt *statement, int column)
{
    /* One look-up serves the type and the content; with one thread the value needs no lock. */
    sqlite3_value *value = sqlite3_column_value(statement, column);
    cell result = {.kind = CELL_NULL};
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return (cell){.kind = CELL_INTEGER, .integer = sqlite3_value_int64(value)};
    case SQLITE_FLOAT:
        return (cell){.kind = CELL_FLOAT, .real = sqlite3_value_double(value)};
    case SQLITE_TEXT:
        result = (cell){.kind = CELL_TEXT, .text = (const char *)sqlite3_value_text(value)};
        break;
    case SQLITE_BLOB:
        result = (cell){.kind = CELL_BINARY, .text = sqlite3_value_blob(value)};
        break;
    default:
        return result;
    }
    /* An empty blob has no address. Text has none only without memory, which fails the next step.
     */
    result.size = result.text ? (size_t)sqlite3_value_bytes(value) : 0;
    result.text = result.text ? result.text : "";
    return result;
}
