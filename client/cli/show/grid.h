/* Aligned tables on standard output. In a terminal, wide cells are cut to fit. */
#pragma once
#include "proto/table.h"

/* The first `row_limit` rows of a result. True when a cell had to be cut. */
bool print_table(const table *rows, size_t row_limit);
/* All rows of a group that follows such a table, with no header. */
void print_more_rows(const table *rows);
/* A row for each object in `records`, and a column for each key. The list ends in NULL. */
void print_records(const json_t *records, const char *const *keys);
/* Appends a value as print_records shows it. */
void append_plain_value(buffer *out, const json_t *value);
