/* What a source holds: its tables, columns and keys. docs/protocol.md says what each field means.
 */
#pragma once
#include "proto/shape.h"

enum { CATALOG_VERSION = 1, COUNT_UNKNOWN = -1 };

typedef struct {
    char *name;
    char *sql_name;
    char *type;
    bool nullable;
    char *comment;
    int64_t null_count; /* each count may be COUNT_UNKNOWN */
    int64_t distinct_count;
    text_list samples;
    text_list values;
    text_list labels; /* of an enum */
} catalog_column;

typedef struct {
    text_list columns;
    char *table;
    text_list references;
} catalog_key;

typedef struct {
    char *name;
    char *sql_name;
    char *bare_name; /* read it with catalog_bare_name */
    char *kind;
    char *comment;
    int64_t row_count;
    text_list primary_key;
    LIST_OF(catalog_column) columns;
    LIST_OF(catalog_key) foreign_keys;
} catalog_table;

typedef struct {
    int64_t version;
    char *dialect;
    char *server_version;
    LIST_OF(catalog_table) tables;
    char *timezone;
    json_t *guard; /* the driver's own. It may name hidden objects, and only executors get it */
} source_catalog;

extern const shape catalog_column_shape;
extern const shape catalog_key_shape;
extern const shape catalog_table_shape;
extern const shape source_catalog_shape;

/* Reads a stored catalog, leniently. It fails only on a version that is newer than this program.
 * Every table and column then has a name and an sql_name, and every key a table. */
bool catalog_decode(const json_t *document, source_catalog *out, failure *why);
/* For an executor, which needs no more of a stored catalog than this. *guard is a new reference, or
 * NULL. It fails as catalog_decode does. */
bool catalog_decode_guard(const json_t *document, json_t **guard, failure *why);
void catalog_release(source_catalog *self);

/* By exact name; NULL when there is none. */
catalog_table *catalog_find_table(const source_catalog *self, const char *name);
catalog_column *catalog_find_column(const catalog_table *self, const char *name);
/* The name by which a query reaches the table with no schema before it. NULL when none does: its
 * schema is not on the search path, or an earlier one has that name too. */
const char *catalog_bare_name(const catalog_table *self);
