/* A question's checks on its query: tables and columns that it must or must not read. */
#pragma once
#include <jansson.h>

/* A new array with a sentence for each check that fails. A column is `name` or `table.name`, in any
 * case. `references` is NULL for a query that could not be parsed, which fails. */
json_t *checks_failures(json_t *checks, json_t *references, const json_t *catalog);
