/* An empty copy of a SQLite schema in memory, holding only what a query may name.
 *
 * The authorizer alone cannot enforce allow and deny lists. It never reports what USING and NATURAL
 * compare, and it reports a WITH clause just like a view of the same name. In the mirror a hidden
 * table does not exist, a view is a plain table, and any use of a hidden column fails to compile.
 */
#pragma once
#include "common/failure.h"

typedef struct sqlite_mirror sqlite_mirror;

/* Shares `schema`, from sqlite_read_schema. With `restricted`, SQLite's own tables are refused too.
 */
sqlite_mirror *sqlite_mirror_new(json_t *schema, bool restricted, failure *why);
void sqlite_mirror_destroy(sqlite_mirror **self);
bool sqlite_mirror_check(sqlite_mirror *self, const char *query, size_t marks, bool quoted_strings,
                         failure *why);
