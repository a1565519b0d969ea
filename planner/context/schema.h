/* A catalog and the owner's notes on it, indexed once for each version. */
#pragma once
#include "planner/context/text_index.h"
#include "planner/context/value_index.h"
#include "planner/context/vector_index.h"
#include "proto/dialect.h"

typedef struct {
    const catalog_table *entry;
    const char *remark; /* the owner's description, or else the database's comment, or "" */
    const char **column_remarks; /* the same, in the order of the entry's columns */
    bool is_described;           /* the notes have an entry for it */
    text_list hints;             /* the owner's hints that always apply to it */
    size_t *neighbours;          /* the tables that a foreign key ties it to, in either direction */
    size_t neighbour_count;
} schema_table;

typedef struct {
    source_catalog catalog;
    source_notes notes;
    const dialect *dialect;
    privacy_level privacy;
    schema_table *tables;
    size_t table_count;
    json_t *places; /* of the tables, by name */
    text_index *words;
    vector_index *meanings;
    value_index *values;
    json_t *whole_texts; /* the whole schema, in each form that has been asked for */
} schema;

/* The schema of the job's source, which the caller gives back. NULL sets the job's `why`. */
schema *schema_borrow(job *asker);
void schema_give_back(schema **self);

#define AUTO_SCHEMA __attribute__((cleanup(schema_give_back)))

/* NULL when there is none. A name in another case is found too. */
schema_table *schema_find_table(const schema *self, const char *name);

/* `column` is one of the table's own. Borrowed. */
const char *column_remark(const schema_table *self, const catalog_column *column);
