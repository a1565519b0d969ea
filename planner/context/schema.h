/* A catalog and the owner's notes on it, indexed once for each version. */
#pragma once
#include "planner/context/glossary.h"
#include "planner/context/value_index.h"
#include "planner/context/vector_index.h"
#include "proto/dialect.h"

/* Tables, by their places in the schema. */
typedef LIST_OF(size_t) table_list;

typedef struct {
    size_t table;
    float strength; /* 1 for a key, and less for a guess from names */
    bool is_parent; /* it is the one that is referred to */
} table_link;

typedef struct {
    const catalog_table *entry;
    const char *subject; /* its name, less its schema and any prefix such as dim */
    const char *remark;  /* the owner's description, or else the database's comment, or "" */
    const char **column_remarks; /* the same, in the order of the entry's columns */
    bool is_described;           /* the notes have an entry for it */
    text_list hints;             /* the owner's hints that always apply to it */
    text_list filters;           /* the conditions that questions on it assume */
    LIST_OF(table_link) links;   /* in both directions */
} schema_table;

typedef struct {
    source_catalog catalog;
    source_notes notes;
    const dialect *dialect;
    privacy_level privacy;
    schema_table *tables;
    size_t table_count;
    json_t *places;      /* of the tables, by name, and by name in lower case */
    json_t *column_uses; /* by a column's name, how many tables have it */
    table_index *words;
    glossary *terms;
    vector_index *meanings;
    value_index *values;
    json_t *kept_texts; /* cards and the whole schema, in each form that has been asked for */
} schema;

/* The schema of the job's source, which the caller gives back. NULL sets the job's `why`. */
schema *schema_borrow(job *asker);
void schema_give_back(schema **self);

#define AUTO_SCHEMA __attribute__((cleanup(schema_give_back)))

/* NULL when there is none. A name in another case is found too. */
schema_table *schema_find_table(const schema *self, const char *name);

bool table_list_has(const table_list *self, size_t table);
/* Whether anyone has written anything on it or its columns. */
bool schema_table_has_notes(const schema_table *self);
/* Its name without its schema's. Borrowed. */
const char *schema_bare_name(const schema_table *self);

/* `column` is one of the table's own. Borrowed. */
const char *column_remark(const schema_table *self, const catalog_column *column);
