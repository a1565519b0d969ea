/* What a query reads, from the database's own parser. */
#pragma once
#include "eval/data/outcome.h"
#include "eval/metrics/reads.h"

/* Adds to `found` for an outcome's query, or for every query of its plan. False when one does not
 * parse, or the dialect has no parser here. */
bool references_of(const query_outcome *outcome, const source_catalog *catalog, read_list *found);

/* For the dialects' files: the same for one query. */
bool references_in_sqlite(const char *query, const source_catalog *catalog, read_list *found);
bool references_in_postgres(const char *query, const source_catalog *catalog, read_list *found);
