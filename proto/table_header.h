/* What the broker needs to know about a table without opening it. */
#pragma once
#include "common/digest.h"
#include "proto/table.h"

/* A new header. `format` and `digest` each cost a pass over the rows, so they are optional. */
json_t *table_header(const table *self, bool with_format, bool with_digest);

/* How to show an answer, from its shape alone: sentence, scalar, line, pie, bar, scatter or table.
 * A line, bar or pie has its labels in the first column and numbers in all the others. */
const char *table_pick_format(const table *self);

/* Equal for the same rows in any order, whatever the column names, with floats to 9 digits. */
digest table_digest(const table *self);
