/* What people have taught askq about a source. Any client may have written the document, so every
 * text here may be NULL. */
#pragma once
#include "proto/shape.h"

enum { NOTES_VERSION = 1 };

typedef struct {
    char *text;
    char *table;
    text_list triggers;
} note_hint;

typedef struct {
    char *term;
    char *meaning;
} note_term;

typedef struct {
    char *question;
    char *sql;
    json_t *plan; /* in place of `sql`; not yet checked */
    char *evidence;
} note_example;

/* A view of `document`. */
typedef struct {
    int64_t version;
    LIST_OF(note_hint) hints;
    LIST_OF(note_term) glossary;
    LIST_OF(note_example) examples;
    text_list questions;
    json_t *descriptions; /* by name: read them with notes_description */
    json_t *document;
} source_notes;

extern const shape note_hint_shape;
extern const shape note_term_shape;
extern const shape note_example_shape;
extern const shape source_notes_shape;

/* Reads stored notes, leniently. It fails only on a version that is newer than this program. */
bool notes_decode(const json_t *document, source_notes *out, failure *why);
void notes_release(source_notes *self);

/* Of a column, or of the table itself when `column` is NULL. Borrowed; NULL when there is none. */
const char *notes_description(const source_notes *self, const char *table_name, const char *column);
