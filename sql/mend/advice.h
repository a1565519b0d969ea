/* Tells a model where to find the names that it looked for in the wrong place. */
#pragma once
#include "common/buffer.h"
#include "proto/catalog.h"

/* Appends sentences on each unknown or ambiguous name: which table has it, and the join that
 * reaches that table. Where the query cannot be read, they are about the name in `error`. */
void sql_advice_append(buffer *out, const char *text, const source_catalog *catalog,
                       const failure *error);
