/* Lists of rows: grouping, ordering and halving. The caller releases each result. */
#pragma once
#include "eval/data/row.h"

/* One of a row's texts, or NULL. */
typedef const char *row_text(const eval_row *row);
row_text row_key, row_database, row_difficulty, row_category;

typedef struct {
    const char *name;
    row_list rows;
} row_group;

typedef struct {
    row_group *items; /* in order of their first rows */
    size_t count;
    json_t *positions; /* by name */
} row_groups;

/* A group for each value of `name`. A row that has none is left out. */
row_groups rows_grouped(const row_list *rows, row_text *name);
/* NULL when there is none. Borrowed. */
const row_list *row_groups_find(const row_groups *self, const char *name);
void row_groups_release(row_groups *self);
#define AUTO_GROUPS __attribute__((cleanup(row_groups_release)))

/* Equal rows keep their order. */
row_list rows_sorted(const row_list *rows, row_text *name);
/* The order from which samples are taken. A row's place depends only on the seed and its key.
 * `split` is "all", or "dev" or "test" for the first or second half. */
row_list rows_in_seeded_order(const row_list *rows, int64_t seed, const char *split);
