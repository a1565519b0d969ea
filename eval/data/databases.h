/* What a benchmark's folder says about one of its databases. */
#pragma once
#include "common/failure.h"

/* The caller frees it. */
char *database_file(const json_t *dataset, const char *database);
/* A new array of its tables' names, in lower case as BIRD's PostgreSQL dump has them. */
json_t *database_table_names(const json_t *dataset, const char *database, failure *why);
/* BIRD's column descriptions, as a new `descriptions` of a source's notes. Names are spelt as in
 * `catalog`. Empty when the database has none. */
json_t *database_descriptions(const json_t *dataset, const char *database, const json_t *catalog,
                              failure *why);

/* The item whose "name" is `name` in any case, or NULL. Borrowed. */
json_t *find_named(const json_t *items, const char *name);
