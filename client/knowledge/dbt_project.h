/* Shared by the files behind dbt.h. A manifest is another program's document, so it stays JSON, and
 * any field may be absent or of another type. */
#pragma once
#include "client/notes.h"

typedef struct {
    const source_catalog *catalog;
    json_t *nodes;           /* models, seeds, snapshots, sources and tests, by unique id */
    json_t *tables;          /* the catalog's name for each node that has a table, by unique id */
    json_t *semantic_models; /* these two by name */
    json_t *metrics;
    json_t *lists;
    json_t *skipped;
} dbt_project;

/* Takes `record`. */
void dbt_add(dbt_project *self, note_list list, json_t *record);
void dbt_skip(dbt_project *self, const char *kind, const char *name, const char *reason);
/* The catalog's name for the table under a semantic model; NULL when the database has none. */
const char *dbt_table_of(const dbt_project *self, const json_t *semantic_model);
/* The `expr` of an entity, a dimension or a measure, which is its name unless it is given. */
const char *dbt_expression(const json_t *element);
/* The item of an array that has this `name`, or NULL. */
json_t *dbt_find_named(const json_t *elements, const char *name);
