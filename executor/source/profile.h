/* Counts and common values for a catalog's table, from a sample of its rows. */
#pragma once
#include "executor/source/driver.h"

enum {
    /* A longer value is no use as a sample, so a source need fetch little more than this of it. */
    PROFILE_VALUE_MAX_BYTES = 200,
    /* What `values` may add to one catalog. */
    PROFILE_CATALOG_BYTES = 4 << 20,
};

/* Whether to sample another table. Warns when it is time to stop. */
bool profile_has_time(source_call *call);
/* A call whose deadline is that for sampling one table. */
source_call profile_table_call(const source_call *call, const source_options *options);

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
 * are estimated from the entry's row_count, or left unknown without one. `values` are taken out of
 * *budget_bytes. */
void profile_finish(profile **handle, bool whole, size_t *budget_bytes);
/* All three steps, for a sample that is already a table. Columns are matched by name. */
void profile_table(catalog_table *entry, const table *rows, bool whole, size_t *budget_bytes);
