/* Finds the joins that no key declares. Names or shared values suggest one; the rows decide. */
#pragma once
#include "executor/profile/sample.h"
#include "proto/catalog.h"

typedef struct join_finder join_finder;

join_finder *join_finder_new(void);
void join_finder_destroy(join_finder **self);

/* Keeps hashes of a column's values, if they could be keys. `is_whole` says that the sample was the
 * whole table. The column must stay where it is; its table may move. */
void join_finder_add(join_finder *self, const catalog_table *entry, const catalog_column *column,
                     sample_values values, bool is_whole);
/* Forgets a table that is about to be dropped, which was the last to be added to. */
void join_finder_forget(join_finder *self, const catalog_table *entry);

typedef struct {
    const catalog_table *entry;
    const catalog_column *column;
} join_end;

/* Asks the source what share of the child's values stand in the parent, once each. 0 if unknown. */
typedef double join_check(void *context, join_end child, join_end parent);

/* Adds the inferred keys to the catalog. `check` is for parents that were not read whole. */
void join_finder_infer(join_finder *self, source_catalog *catalog, join_check *check,
                       void *context);
