/* Builds a catalog. Results are borrowed, and last until another is added to the same list. */
#pragma once
#include "proto/catalog.h"

/* Appends a table with no columns, keys, comment or row count. */
catalog_table *catalog_add_table(source_catalog *self, const char *name, const char *sql_name,
                                 const char *kind);
/* Appends a nullable column with no comment, counts or values. */
catalog_column *catalog_add_column(catalog_table *entry, const char *name, const char *sql_name,
                                   const char *type);
/* Copies a foreign key, unless the table has it: a database lets one be declared twice. */
void catalog_add_foreign_key(catalog_table *entry, const text_list *columns,
                             const char *referenced_table, const text_list *references);
/* A new warning that a table is left out of the catalog. */
json_t *catalog_skip_notice(const char *name, const char *reason);
/* Removes a table that turned out to be broken, and the keys that refer to it, with a warning. */
void catalog_drop_table(source_catalog *self, size_t index, const char *reason, json_t *warnings);
