/* What a database declares beside its columns and foreign keys: checks, unique keys and views. */
#pragma once
#include "proto/catalog.h"

/* Adds a CHECK's condition, which names no other column. A list of values becomes the column's
 * labels. `spelt` is what the condition calls the column: its name, or VALUE in a domain. */
void declared_add_check(catalog_column *column, const char *spelt, const char *condition);
/* Adds a unique constraint or index, unless the table lacks one of the columns. */
void declared_add_unique(catalog_table *entry, const text_list *columns);

/* Notes that a view reads a column, hidden or not; NULL when it only counts the table's rows. */
void declared_add_read(catalog_table *view, const char *table_name, const char *column);
void declared_set_definition(catalog_table *view, const char *query);

/* Call this before any row is read. It marks the columns that hold secrets, also under another name
 * in a view, and drops each definition that would show something hidden. Without `shows_values`,
 * that includes one which quotes a string. */
void declared_settle(source_catalog *catalog, bool shows_values);
