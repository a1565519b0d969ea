/* Stand-ins for the collations that only a file's own application has.
 *
 * A stand-in never takes the missing one's name. SQLite would then search the indexes that the
 * application built in another order, and miss rows. Instead each table with such a column is
 * covered by a temporary view that gives the column the stand-in, which no index matches. */
#pragma once
#include "executor/source/sqlite_file.h"

/* Whether the last statement failed to compile for want of a collation. */
bool sqlite_lacks_collation(const sqlite_file *file);
/* Covers the tables, and adds a warning to the call. The file must be closed after the query. */
bool sqlite_cover_collations(sqlite_file *file, failure *why);
