/* PostgreSQL's text output as cells. */
#pragma once
#include "proto/table.h"
#include <libpq-fe.h>

/* `text_types` has a key for each enum and string type of the database's own, by its OID. */
column_type postgres_column_type(Oid type, const json_t *text_types);
/* Gives a column of money or of intervals its meaning. `guard` has the database's facts. */
void postgres_set_meaning(table_builder *rows, size_t column, Oid type, const json_t *guard);
/* From a result's first row. The cell may point into the result or into `scratch`. */
cell postgres_cell(const PGresult *row, int column, column_type type, buffer *scratch);
