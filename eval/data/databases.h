/* What a benchmark's folder says about one of its databases. */
#pragma once
#include "eval/data/dataset.h"
#include "proto/catalog.h"

/* The caller frees it. */
char *database_file(const eval_dataset *dataset, const char *database);
/* A new array of its tables' names, in lower case as BIRD's PostgreSQL dump has them. */
json_t *database_table_names(const eval_dataset *dataset, const char *database, failure *why);
/* BIRD's column descriptions, as a new `descriptions` of a source's notes. Names are spelt as in
 * `catalog`. Empty when the database has none. */
json_t *database_descriptions(const eval_dataset *dataset, const char *database,
                              const source_catalog *catalog, failure *why);
