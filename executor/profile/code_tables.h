/* Tells small tables of codes, whose rows a catalog keeps, from other small tables. */
#pragma once
#include "proto/catalog.h"

enum { CODE_ROWS_MAX = 30, CODE_CELL_MAX_BYTES = 60 };

/* Once the joins are known, drops the `cells` of every table that is not one of codes. */
void code_tables_settle(source_catalog *catalog);
