/* Looking up a catalog. Results are borrowed, and NULL when there is none. */
#pragma once
#include "proto/catalog.h"

/* By the catalog's names as people write them: exactly, or else in any case. `within` may be NULL.
 */
const catalog_table *sql_table_named(const source_catalog *catalog, const char *name);
const catalog_column *sql_column_named(const catalog_table *within, const char *name);

/* As the database finds a table in a query. With a NULL schema it follows the search path. */
const catalog_table *sql_table_in(const source_catalog *catalog, const char *schema,
                                  const char *name);
/* Without its schema. */
const char *sql_table_own_name(const catalog_table *table);
