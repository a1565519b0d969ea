/* Builds the catalog of docs/protocol.md. Results are borrowed from it. */
#pragma once
#include <jansson.h>

/* Appends a table with no columns or keys, and a null comment and row count. */
json_t *catalog_add_table(json_t *catalog, const char *name, const char *sql_name,
                          const char *kind);
/* Appends a nullable column with no comment, counts or values. */
json_t *catalog_add_column(json_t *entry, const char *name, const char *sql_name, const char *type);
/* Appends a foreign key, unless the entry has it: a database lets one be declared twice. */
void catalog_add_foreign_key(json_t *entry, json_t *columns, const char *referenced_table,
                             json_t *references);
/* Appends `text` to the array `list` of an entry. */
void catalog_list_add(json_t *entry, const char *list, const char *text);
/* A new warning that a table is left out of the catalog. */
json_t *catalog_skip_notice(const char *name, const char *reason);
/* Removes a table that turned out to be broken, and the keys that refer to it, with a warning. */
void catalog_drop_table(json_t *catalog, size_t index, const char *reason, json_t *warnings);
