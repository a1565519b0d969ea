/* A version "1" plan: its shape and its data flow. */
#pragma once
#include "common/failure.h"

enum { PLAN_BLOCKS_MAX = 64 };

/* Checks shape, names and data flow; every failure is invalid_plan and names the block. The
 * functions below take only a plan that has passed. */
bool plan_check(const json_t *plan, failure *why);

/* A new plan of one query, with the id q1. */
json_t *plan_from_query(const char *sql);

size_t plan_block_count(const json_t *plan);
/* Borrowed. */
json_t *plan_block(const json_t *plan, size_t index);
bool block_is_query(const json_t *block);
/* A borrowed array of names, or NULL for none. */
const json_t *block_inputs(const json_t *block);
size_t block_output_count(const json_t *block);
const char *block_output(const json_t *block, size_t index);

typedef struct {
    size_t block;
    size_t output;
} plan_origin;

/* Finds where an input of block `reader` comes from: the nearest earlier block that produces the
 * name. */
bool plan_find_origin(const json_t *plan, size_t reader, const char *name, plan_origin *origin);
/* Whether any later block reads an output of this one. */
bool plan_block_is_read(const json_t *plan, size_t index);
