/* What a sample of a table's rows says about its columns: counts, common values, and their form. */
#pragma once
#include "executor/profile/joins.h"

enum {
    /* A longer value is no use as a sample, so a source need fetch little more than this of it. */
    PROFILE_VALUE_MAX_BYTES = 200,
    /* What values and JSON paths may add to one catalog. */
    PROFILE_CATALOG_BYTES = 4 << 20,
};

/* What the profiles of one catalog share. */
typedef struct {
    size_t budget_bytes;
    join_finder *joins; /* NULL to look for none */
} profile_shared;

typedef struct profile profile;

/* Borrows the catalog's `entry` for the table. */
profile *profile_new(catalog_table *entry);
/* `column` is an index into the entry's columns. */
void profile_add(profile *self, size_t column, cell value);
/* For a column whose cells come as text but are no words, such as dates. */
void profile_skip_values(profile *self, size_t column);
/* Whether the sample has grown so large that reading should stop. */
bool profile_is_full(const profile *self);
/* Fills in the columns and destroys the profile. When the sample is not the `whole` table, counts
 * are estimated from the entry's row_count, or left unknown without one. */
void profile_finish(profile **handle, bool whole, profile_shared *shared);
/* All three steps, for a sample that is already a table. Columns are matched by name. */
void profile_table(catalog_table *entry, const table *rows, bool whole, profile_shared *shared);

/* Whether a column's lists may hold this value. */
bool profile_may_list(const char *text, size_t size);
