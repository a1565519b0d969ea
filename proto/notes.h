/* What people have taught askq about a source. Any client may have written the document, so every
 * text here may be NULL. */
#pragma once
#include "proto/catalog.h"

enum { NOTES_VERSION = 1, NOTES_CHECK_QUERIES_MAX = 100 };

typedef struct {
    char *text;
    char *table;
    text_list triggers;
} note_hint;

typedef struct {
    char *term;
    char *meaning;
    text_list synonyms;
    char *table;  /* as the catalog names it */
    char *sql;    /* an expression over `table`: a condition, a value or an aggregate */
    char *origin; /* who keeps the note, such as "dbt:shop"; NULL for a person */
} note_term;

/* A condition that questions on the table assume, such as deleted_at IS NULL. */
typedef struct {
    char *table;
    char *condition;
} note_filter;

/* An owner's own words, which come before a model's draft and the database's comment. */
typedef struct {
    char *table;
    char *column; /* NULL for the table itself */
    char *text;
    char *origin;
} note_description;

/* A join that no foreign key need declare: `columns` of `table` hold `references` of `parent`. */
typedef struct {
    char *table;
    text_list columns;
    char *parent;
    text_list references;
    char *origin;
} note_relationship;

/* All the values that a column may hold. */
typedef struct {
    char *table;
    char *column;
    text_list values;
    char *origin;
} note_values;

typedef struct {
    char *question;
    char *sql;
    json_t *plan; /* in place of `sql`; not yet checked */
    char *evidence;
    char *db_id; /* the other database that it is about: it is shown for its form, and never run */
} note_example;

/* A view of `document`. */
typedef struct {
    int64_t version;
    LIST_OF(note_hint) hints;
    LIST_OF(note_term) glossary;
    LIST_OF(note_example) examples;
    text_list questions;
    LIST_OF(note_filter) filters;
    LIST_OF(note_description) owner_descriptions;
    LIST_OF(note_relationship) relationships;
    LIST_OF(note_values) accepted_values;
    json_t *descriptions; /* a model's drafts, by name: read them with notes_description */
    json_t *document;
    json_t *owners_by_name; /* `owner_descriptions` in the form of `descriptions`; not stored */
} source_notes;

extern const shape note_hint_shape;
extern const shape note_term_shape;
extern const shape note_example_shape;
extern const shape note_filter_shape;
extern const shape note_description_shape;
extern const shape note_relationship_shape;
extern const shape note_values_shape;
extern const shape source_notes_shape;

/* Reads stored notes, leniently. It fails only on a version that is newer than this program. */
bool notes_decode(const json_t *document, source_notes *out, failure *why);
void notes_release(source_notes *self);

/* The owner's words, or else a model's, on a column, or on the table itself when `column` is NULL.
 * Borrowed; NULL when there are none. */
const char *notes_description(const source_notes *self, const char *table_name, const char *column);

/* Gives the catalog the relationships as foreign keys and the accepted values as labels. A note on
 * a table or column that the catalog lacks adds nothing, and what the database declares stands. */
void notes_extend_catalog(const source_notes *self, source_catalog *catalog);
