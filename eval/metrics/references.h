/* What a query reads. */
#pragma once
#include "eval/data/outcome.h"
#include "eval/metrics/reads.h"

/* Adds to `found` for an outcome's query, or for every query of its plan. False when one is not SQL
 * that can be read, or has a name that the catalog does not explain. */
bool references_of(const query_outcome *outcome, const source_catalog *catalog, read_list *found);
