/* A result as typed columns. docs/protocol.md has the encoding. */
#pragma once
#include "common/bytes.h"
#include "common/failure.h"
#include <stdint.h>

enum { TABLE_COLUMNS_MAX = 4096 };

typedef enum {
    COLUMN_BOOLEAN,
    COLUMN_INTEGER,
    COLUMN_FLOAT,
    COLUMN_DECIMAL,
    COLUMN_TEXT,
    COLUMN_BINARY,
    COLUMN_DATE,
    COLUMN_TIMESTAMP,
    COLUMN_TIMESTAMPTZ,
    COLUMN_OTHER,
    COLUMN_MIXED,
} column_type;

/* The numbers are part of the encoding. */
typedef enum {
    CELL_NULL,
    CELL_BOOLEAN,
    CELL_INTEGER,
    CELL_FLOAT,
    CELL_TEXT,
    CELL_BINARY
} cell_kind;

typedef struct {
    cell_kind kind;
    int64_t integer; /* also a boolean, as 0 or 1 */
    double real;
    const char *text; /* text or binary; in an open table a NUL follows it */
    size_t size;
} cell;

const char *column_type_name(column_type type);

/* Writing. Cells are added row by row, left to right. */

typedef struct table_builder table_builder;
typedef struct table table;

table_builder *table_builder_new(size_t column_count);
/* With the columns of `model`, and no rows. */
table_builder *table_builder_like(const table *model);
void table_builder_destroy(table_builder **self);
/* May be called again at any time before table_builder_finish. */
void table_builder_set_column(table_builder *self, size_t column, const char *name,
                              column_type type);
/* See proto/meaning.h. */
void table_builder_set_meaning(table_builder *self, size_t column, const char *meaning);
/* The type that a column's cells so far call for: COLUMN_MIXED when they differ, and `if_empty`
 * when all are null. */
column_type table_builder_observed_type(const table_builder *self, size_t column,
                                        column_type if_empty);
/* Copies the cell. Invalid UTF-8 in text becomes U+FFFD. */
void table_builder_add(table_builder *self, cell value);
/* About how large the table is so far, for a byte cap. Keep it below 4 GiB. */
size_t table_builder_size(const table_builder *self);
/* Between two rows: gives those so far as a table, which the caller releases, and goes on with
 * none. The columns, and what has been observed of their types, stay. */
bytes *table_builder_take_rows(table_builder *self);
/* Destroys the builder, dropping an unfinished row. The caller releases the result. */
bytes *table_builder_finish(table_builder **self, bool truncated);

/* Reading. */

/* Checks untrusted bytes completely, and shares them. NULL when they are no table. */
table *table_open(bytes *encoded, failure *why);
void table_destroy(table **self);

size_t table_column_count(const table *self);
size_t table_row_count(const table *self);
bool table_truncated(const table *self);
const char *table_column_name(const table *self, size_t column);
column_type table_column_type(const table *self, size_t column);
/* "" for none. */
const char *table_column_meaning(const table *self, size_t column);
/* Text is borrowed from the table. */
cell table_cell(const table *self, size_t row, size_t column);
/* True for an integer, a finite float or a finite decimal, whose value goes to *number. */
bool table_cell_number(const table *self, size_t row, size_t column, double *number);

/* Appends a cell as users see it, with no quoting; nothing for null. */
void cell_append_text(buffer *out, cell value);
/* A new JSON value, by the rules of the manual's "Values". */
json_t *cell_to_json(cell value);
/* A new array of the first `limit` rows. */
json_t *table_rows_to_json(const table *self, size_t limit);

#define AUTO_TABLE __attribute__((cleanup(table_destroy)))
