/* A catalog and the owner's notes on it, indexed once for each version. */
#pragma once
#include "planner/context/text_index.h"
#include "planner/context/value_index.h"
#include "planner/context/vector_index.h"
#include "planner/dialect.h"

typedef struct {
    const json_t *entry; /* in the catalog */
    const char *name;
    const char *sql_name;
    const json_t *description; /* in the notes, or NULL */
    json_t *hints;             /* the texts of the owner's hints that always apply to it */
    size_t *neighbours;        /* the tables that a foreign key ties it to, in either direction */
    size_t neighbour_count;
} schema_table;

typedef struct {
    json_t *catalog;
    json_t *notes;
    const dialect *dialect;
    privacy privacy;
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

/* The owner's description, or else the database's comment; "" for none. Borrowed. */
const char *table_remark(const schema_table *self);
const char *column_remark(const schema_table *self, const json_t *column);
/* The name of a catalog's table or column as a query must spell it. Borrowed. */
const char *sql_name_of(const json_t *entry);
