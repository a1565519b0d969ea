/* One table of a catalog, as `askq db show` prints it. */
#pragma once
#include "proto/catalog.h"

void print_schema_table(const catalog_table *entry);
/* Only its name, its number of rows, and its columns with their types. */
void print_table_types(const catalog_table *entry);
