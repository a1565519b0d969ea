/* A version "1" plan: its shape and its data flow. */
#pragma once
#include "proto/shape.h"

enum { PLAN_BLOCKS_MAX = 64 };

typedef enum { BLOCK_QUERY, BLOCK_PYTHON } block_type;

typedef struct {
    block_type type;
    char *id;
    json_t *description;
    char *sql; /* these three of a query */
    char *db;  /* NULL for the run's own source */
    char *output_var;
    char *code; /* these three of Python */
    text_list inputs;
    text_list outputs;
    bool is_read; /* by a later block */
} planned_block;

typedef struct {
    LIST_OF(planned_block) blocks;
    json_t *given; /* as its author wrote it; NULL for plan_of_query's */
} run_plan;

/* Checks shape, names and data flow; every failure is invalid_plan and names the block. Unknown
 * fields add to the array `warnings`, which may be NULL. The caller destroys the result. */
run_plan *plan_decode(const json_t *from, json_t *warnings, failure *why);
/* A plan of one query, with the id q1. */
run_plan *plan_of_query(const char *sql);
void plan_destroy(run_plan **self);
/* A new reference; NULL for NULL. */
json_t *plan_to_json(const run_plan *self);

const char *block_type_name(block_type type);
size_t block_output_count(const planned_block *self);
size_t plan_count_of(const run_plan *self, block_type type);

typedef struct {
    size_t block;
    size_t output;
} plan_origin;

/* Finds where an input of block `reader` comes from: the nearest earlier block that produces the
 * name. */
bool plan_find_origin(const run_plan *self, size_t reader, const char *name, plan_origin *origin);

/* For programs that only pass a plan on, as JSON. */

/* Whether plan_decode accepts it. The functions below take only a plan that has passed. */
bool plan_check(const json_t *plan, failure *why);
/* A new plan of one query, with the id q1. */
json_t *plan_from_query(const char *sql);
size_t plan_block_count(const json_t *plan);
/* Borrowed. */
json_t *plan_block(const json_t *plan, size_t index);
bool block_is_query(const json_t *block);
bool plan_has_python(const json_t *plan);
