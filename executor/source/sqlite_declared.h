/* A SQLite file's unique keys, checks and view definitions. */
#pragma once
#include "executor/source/sqlite_file.h"

/* The catalog has the tables of `schema`, which sqlite_read_schema gave. */
void sqlite_read_declared(sqlite_file *file, json_t *schema, source_catalog *catalog);
