/* Row groups: a large table travels and is stored as several small ones. This cuts and joins them
 * in their encoding, without reading a cell. */
#pragma once
#include "common/bytes.h"
#include "common/failure.h"
#include <stdint.h>

/* A group ends with the row that takes it past this size. */
enum { GROUP_BYTES = 1 << 20 };
/* A table that is no larger is handled as one group. */
enum { GROUP_USUAL_MAX_BYTES = GROUP_BYTES + GROUP_BYTES / 4 };

typedef struct {
    int64_t skip;  /* rows to leave out, from the first table on */
    int64_t count; /* rows to take */
    /* A group is sent before its columns' types are certain, so the whole table's header has the
     * last word. NULL keeps those of the last group. */
    const json_t *columns;
    const json_t *types;
    bool truncated;
} table_cut;

/* One table of the chosen rows of `groups`, of which there is at least one. The caller releases it.
 * NULL when they are no tables of one width, or have too few rows. Cells are not checked. */
bytes *table_gather(bytes *const *groups, size_t group_count, table_cut cut, failure *why);
