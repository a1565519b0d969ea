/* Looking up a catalog by names as people and benchmarks write them: in any case. */
#pragma once
#include "proto/catalog.h"

/* Both are borrowed, and NULL when there is none. `within` may be NULL. */
const catalog_table *table_named(const source_catalog *catalog, const char *name);
const catalog_column *column_named(const catalog_table *within, const char *name);
