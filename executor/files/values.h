/* DuckDB's vectors as cells. */
#pragma once
#include "executor/files/library.h"
#include "proto/params.h"
#include "proto/table.h"

/* How one column of a result is read. */
typedef struct {
    duck_type type;
    duck_type stored; /* differs for a decimal */
    int scale;
    const void *data; /* these two are of the chunk at hand */
    const uint64_t *validity;
    char text[64]; /* of the last cell, if it had to be written out */
} vector_reader;

vector_reader vector_reader_for(duck_result *result, size_t column);
/* Text lasts until the next cell of this reader, or the end of the chunk. It has no NUL after it.
 * An integer beyond 64 bits comes as text. */
cell vector_cell(vector_reader *self, size_t row);

/* NULL for a type that vector_cell reads. Otherwise the casts that DuckDB must apply first. */
const char *duck_type_cast(duck_type type);
column_type duck_type_in_answer(duck_type type);

/* To the mark of that number, from 1. */
bool duck_bind(duck_statement *statement, size_t mark, const bound_value *value);
