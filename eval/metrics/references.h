/* The tables and columns that a query reads, from the database's own parser.
 *
 * References are an object from a table's name to an object with a key for each of its columns that
 * is read, spelt as in the catalog. A * reads them all. */
#pragma once
#include "common/failure.h"

/* New references for an outcome's query, or for every query of its plan. NULL when one does not
 * parse, or the dialect has no parser here. */
json_t *references_of(const json_t *outcome, const json_t *catalog);

/* For the dialects' files. Each adds to `found`, and is false when the query does not parse. */
bool references_in_sqlite(const char *query, const json_t *catalog, json_t *found);
bool references_in_postgres(const char *query, const json_t *catalog, json_t *found);
/* `described` is a table of the catalog, or NULL. A column that it lacks adds only the table. */
void references_add(json_t *found, const json_t *described, const char *column);
