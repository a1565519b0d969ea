/* PostgreSQL's text output as cells. */
#pragma once
#include "proto/table.h"
#include <libpq-fe.h>

/* `text_types` has a key for each enum and string type of the database's own, by its OID. */
column_type postgres_column_type(Oid type, const json_t *text_types);
/* From a result's first row. The cell may point into the result or into `scratch`. */
cell postgres_cell(const PGresult *row, int column, column_type type, buffer *scratch);
