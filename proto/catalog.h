/* What a source holds: its tables, columns and keys. docs/protocol.md says what each field means.
 */
#pragma once
#include "proto/shape.h"

enum { CATALOG_VERSION = 1, COUNT_UNKNOWN = -1 };

/* How a column holds dates or amounts, when its type does not say. */
typedef enum {
    STORED_PLAINLY,
    STORED_EPOCH_SECONDS,
    STORED_EPOCH_MILLISECONDS,
    STORED_EPOCH_MICROSECONDS,
    STORED_JULIAN_DAYS,
    STORED_ISO_DATE,       /* text that begins YYYY-MM, and so sorts as time does */
    STORED_OTHER_DATE,     /* any other layout, also the number 20240314 */
    STORED_NUMBER_AS_TEXT, /* 1234.50: a cast reads it */
    STORED_AMOUNT_AS_TEXT, /* $1,234.50 or 12%: a cast fails, or silently reads a part */
} stored_form;

/* A place inside the documents of a JSON column. */
typedef struct {
    text_list keys;   /* from the top. The key "[]" stands for each item of an array */
    char *type;       /* string, number or boolean */
    int64_t percent;  /* of the sampled documents that have it, at least 1 */
    text_list values; /* the most common first; none for numbers */
} catalog_path;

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
    text_list labels;   /* of an enum, or all that a CHECK list allows */
    char *check;        /* another CHECK on this column alone, as SQL */
    bool is_unique;     /* by a constraint or index. See catalog_is_unique */
    bool is_secret;     /* it holds passwords or keys, so nothing is known of its values */
    text_list personal; /* the kinds of personal data in it: email, phone, card, identity */

    /* The rest comes from the rows. It is absent at the privacy level `schema`. */
    bool looks_unique; /* every row was read, and no value came twice */
    bool is_complete;  /* `samples` and `values` held every value, when the catalog was read */
    stored_form form;
    char *layout;   /* with a form of text or STORED_OTHER_DATE: M/D/YYYY, $1,234.56 */
    char *earliest; /* of dates in any form, as YYYY-MM-DD */
    char *latest;
    bool is_range_sampled; /* the true range may be wider */
    LIST_OF(catalog_path) paths;
    /* In a small table of codes, the column's value in each row; "" for NULL. The columns that have
     * cells have equally many, in the same order. */
    text_list cells;
} catalog_column;

typedef struct {
    text_list columns;
    char *table;
    text_list references;
    bool is_inferred; /* nothing declares it: the names suggest it and the sampled rows agree */
} catalog_key;

typedef struct {
    char *table;
    text_list columns;
} catalog_columns;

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
    bool rows_hidden;      /* row-level security let the role see none */
    bool has_row_security; /* a policy picks its rows, or those of a table that it reads */
    bool by_person;        /* its rows depend on who asks, so nothing is known of them */
    bool is_estimate;      /* row_count is not exact */
    bool is_sampled;       /* the columns' counts and values come from a part of the rows */
    char *schema_comment;  /* of the schema that the table is in */
    char *definition;      /* a view's query. NULL if it reads anything hidden */
    LIST_OF(catalog_columns) reads;       /* what the definition may name */
    LIST_OF(catalog_columns) unique_keys; /* of several columns; `table` is NULL */
} catalog_table;

/* The values of a column of names, beyond those that its own lists have room for. */
typedef struct {
    char *table;
    char *column;
    char *lines; /* each value ends in a line feed */
} catalog_names;

typedef struct {
    int64_t version;
    char *dialect;
    char *server_version;
    LIST_OF(catalog_table) tables;
    char *timezone;
    json_t *guard; /* the driver's own. It may name hidden objects, and only executors get it */
    LIST_OF(catalog_names) names; /* stored as a document of their own, which only planners get */
} source_catalog;

extern const shape catalog_path_shape;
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

/* Whether no two rows share a value: by the primary key, a constraint, or all the rows as read. */
bool catalog_is_unique(const catalog_table *self, const catalog_column *column);
/* How the column is stored, for people and models: "epoch seconds", "dates written M/D/YYYY". The
 * caller frees it. NULL for STORED_PLAINLY. */
char *catalog_describe_form(const catalog_column *self);
/* "firmo.size", or "items[].sku". The caller frees it. */
char *catalog_path_text(const catalog_path *self);
