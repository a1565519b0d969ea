/* What a SQLite file holds that a query may name, and its catalog. */
#pragma once
#include "executor/guard/access.h"
#include "executor/source/sqlite_file.h"

/* A new object with an entry for each visible table and view, or NULL on failure:
 *
 *     {"kind", "has_rowid", "virtual": its CREATE statement, "partial": whether any column is
 * hidden, "columns": [{"name", "type", "nullable", "key": its place in the primary key, "hidden"}]}
 *
 * A broken table is left out, with a notice in `warnings` unless that is NULL. */
json_t *sqlite_read_schema(sqlite_file *file, access_rules *rules, json_t *warnings, failure *why);

/* Adds the tables of such a schema to a catalog, with their keys, counts and samples. */
bool sqlite_fill_catalog(sqlite_file *file, json_t *schema, const source_options *options,
                         source_catalog *catalog, failure *why);
