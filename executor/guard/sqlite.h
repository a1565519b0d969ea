/* The SQLite guard: SQLite's own parser, under an authorizer that passes one SELECT. */
#pragma once
#include "common/failure.h"
#include <sqlite3.h>

/* Decides on a read of a column, which is "" when only the table's rows are counted. */
typedef bool sqlite_read_rule(void *context, const char *table, const char *column, failure *why);

/* Start from {0}. It must outlive the handle that it is installed on. */
typedef struct {
    sqlite3 *handle;
    sqlite_read_rule *may_read; /* NULL passes every table */
    void *context;
    bool trusted; /* set while askq's own statements run */
    size_t marks; /* how many parameters the query will have values for */
    bool takes_quoted_strings;
    bool selecting;
    bool refused;
    failure refusal;
} sqlite_guard;

/* Sets the handle's limits and its authorizer. */
void sqlite_guard_install(sqlite_guard *self, sqlite3 *handle);
/* Prepares a query if it is exactly one SELECT. The caller finalizes it; NULL on failure. */
sqlite3_stmt *sqlite_guard_prepare(sqlite_guard *self, const char *query, failure *why);
/* Before a statement that this guard prepared runs again, on the same schema. False when it has
 * more parameters than there are values now. */
bool sqlite_guard_resume(sqlite_guard *self, sqlite3_stmt *statement);
/* Whether an unknown "name" is taken for a string, as SQLite does by default. */
void sqlite_guard_quoted_strings(sqlite_guard *self, bool allowed);
/* Fails with the handle's last error and its cause. `query` is given if it failed to compile. */
bool sqlite_fail(sqlite3 *handle, const char *kind, const char *query, failure *why);
