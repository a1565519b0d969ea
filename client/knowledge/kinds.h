/* The kinds of note, and how each is made from a record as a person wrote it. */
#pragma once
#include "client/notes.h"

enum { NOTE_COLUMNS_MAX = 6, NOTE_NAMES_MAX = 8 };

typedef enum { COLUMN_OPTIONAL, COLUMN_REQUIRED, COLUMN_LIST, COLUMN_REQUIRED_LIST } column_role;

typedef struct {
    column_role role;
    const char *names[NOTE_NAMES_MAX + 1]; /* its field, and then what else people call it */
} note_column;

typedef struct {
    const char *command;        /* such as "glossary" */
    const char *noun;           /* such as "term" */
    const shape *shape;         /* NULL when the note is only its text */
    const note_column *columns; /* at most NOTE_COLUMNS_MAX, and then one with no name */
    bool has_lines;             /* a line of plain text can be one */
} note_kind;

const note_kind *note_kind_of(note_list list);
/* The column that `name` stands for, in any case and with spaces or underscores; NULL for none. */
const note_column *note_kind_column(const note_kind *self, const char *name);

/* A new item in its stored form, or NULL. `record` is an object, or a line of plain text. */
json_t *note_from_record(note_list list, json_t *record, failure *why);
