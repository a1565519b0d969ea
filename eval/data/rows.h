/* Arrays of rows: looking up, ordering and halving. Results are new, and share the rows. */
#pragma once
#include <jansson.h>
#include <stdint.h>

/* An object from each row's `key` to the row. */
json_t *rows_by_key(const json_t *rows);
/* An object from each value of the text field `name` to an array of its rows. */
json_t *rows_grouped(const json_t *rows, const char *name);
/* In order of the text field `name`; equal rows keep their order. */
json_t *rows_sorted(const json_t *rows, const char *name);

/* The order from which samples are taken. A row's place depends only on the seed and its key.
 * `split` is "all", or "dev" or "test" for the first or second half. */
json_t *rows_in_seeded_order(const json_t *rows, int64_t seed, const char *split);

/* An array of an object's keys, for an object that serves as a set. */
json_t *object_keys(json_t *object);
