/* DuckDB's own files. One is attached only while an order needs it, since that keeps its writers
 * out. */
#pragma once
#include "executor/files/tables.h"
#include "proto/catalog.h"

/* Does nothing for one that is attached already. */
bool attach_file(duck_engine *engine, source_call *call, const source_file *file, failure *why);
void detach_file(duck_engine *engine, const source_file *file);

/* Adds its tables and views. With `hides_views`, each view is refused. */
bool attached_list_tables(duck_engine *engine, source_call *call, const source_file *file,
                          bool hides_views, table_list *tables, failure *why);
/* Adds the comments and keys that it declares to those of its tables that the catalog has. */
bool attached_read_declared(duck_engine *engine, source_call *call, const source_file *file,
                            const table_list *tables, source_catalog *catalog, failure *why);
