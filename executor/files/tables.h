/* A source's tables. Each is a view, in DuckDB's memory, of the columns that the lists show. A
 * query can name only those views, so to it a hidden table or column does not exist. */
#pragma once
#include "executor/files/engine.h"
#include "executor/files/listing.h"
#include "executor/files/sheet/remarks.h"
#include "executor/guard/access.h"

#define DEFAULT_SCHEMA "main"

typedef struct {
    char *name;
    char *type;
} file_column;

typedef struct {
    const source_file *file;
    char *schema;
    char *own_name; /* its file's stem, or its name within the file */
    char *name;     /* the same, unless another table has that too */
    char *from;     /* what its view reads; NULL when it cannot be read */
    bool is_view;   /* in a DuckDB file */
    remark_list remarks;

    /* From tables_publish. */
    bool is_shown;
    char *refusal;                /* why it cannot be queried, or NULL */
    LIST_OF(file_column) columns; /* those shown */
} file_table;

typedef LIST_OF(file_table) table_list;

/* The result lasts until the next is added. */
file_table *tables_add(table_list *self, const source_file *file, const char *schema,
                       const char *name);
void tables_release(table_list *self);

/* Names the tables, applies the lists and makes the views. It drops the remarks on what is hidden.
 */
bool tables_publish(table_list *self, duck_engine *engine, source_call *call, access_rules *rules,
                    failure *why);
/* As a query names it, in any case. NULL also for one that is hidden. */
const file_table *tables_find(const table_list *self, const char *schema, const char *name);

/* With its schema, unless that is the default. The caller frees it. */
char *file_table_full_name(const file_table *self);
/* Adds the remarks of a level as warnings of a kind, unless they are there. With a `query`, it
 * leaves out those on columns that the query does not mention. */
void file_table_warn(const file_table *self, remark_level level, const char *kind,
                     const char *query, json_t *warnings);
