/* What the broker needs to know about a table without opening it. */
#pragma once
#include "common/digest.h"
#include "proto/chart/origin.h"
#include "proto/table.h"

/* A new header. `format` and `digest` each cost a pass over the rows, so they are optional. */
json_t *table_header(const table *self, bool with_format, bool with_digest);
/* Sets `format` and `chart`, with what is known of the columns' origin, which may be NULL. */
void table_header_add_format(json_t *header, const table *self, const result_origin *origin);

/* Equal for the same rows in any order, whatever the column names, with floats to 9 digits. */
digest table_digest(const table *self);

/* The same digest for a table that comes in row groups. Start from {0}. */
typedef struct {
    uint64_t words[2];
    bool is_exact; /* every digit of a decimal counts, and 15 of a float */
} row_sums;
void table_add_to_sums(const table *self, row_sums *sums);
digest row_sums_digest(const row_sums *sums);
