/* Which tables go with which: by foreign keys, by what views read, and by what names suggest. */
#pragma once
#include "planner/context/schema.h"

/* Fills in each table's `links`. A link from names alone only steers retrieval: no model is told
 * of it, since no row has borne it out. */
void links_find(schema *database);
