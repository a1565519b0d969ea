/* A question's checks on its query: tables and columns that it must or must not read. */
#pragma once
#include "eval/data/row.h"
#include "eval/metrics/reads.h"

/* A sentence for each check that fails, which the caller releases. A column is `name` or
 * `table.name`, in any case. `reads` is NULL for a query that could not be parsed, which fails. */
text_list checks_failures(const row_checks *checks, const read_list *reads,
                          const source_catalog *catalog);
