/* Functions that askq adds to SQLite. */
#pragma once
#include <sqlite3.h>

enum { ADDITION_FLAGS = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS };

/* The operator REGEXP, and regexp_like(text, pattern). */
void sqlite_add_regexp(sqlite3 *handle);
/* Median, percentiles, variance and standard deviation, as aggregates and window functions. */
void sqlite_add_statistics(sqlite3 *handle);
