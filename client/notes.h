/* Reading and changing a source's notes. Changes are made to the stored document and not to the
 * struct, so that whatever a newer askq has put there is kept. */
#pragma once
#include "client/connection.h"
#include "proto/notes.h"

typedef enum {
    NOTES_HINTS,
    NOTES_GLOSSARY,
    NOTES_EXAMPLES,
    NOTES_QUESTIONS,
    NOTES_FILTERS,
    NOTES_DESCRIPTIONS, /* by owners */
    NOTES_RELATIONSHIPS,
    NOTES_VALUES,
    NOTES_LISTS
} note_list;

/* Its field in the document, such as "hints". */
const char *note_list_name(note_list list);
/* NOTES_LISTS for an unknown name. */
note_list note_list_named(const char *name);

/* What a person knows a stored note by: its text, term, question, condition or subject. The caller
 * frees it. */
char *note_label(note_list list, const json_t *item);

typedef struct {
    char text[17];
} note_id;

/* Two notes of a list with the same id are versions of one. It lasts while others come and go. */
note_id note_id_of(note_list list, const json_t *item);
/* A new object: the note, with its `id`. */
json_t *note_with_id(note_list list, json_t *item);

#define AUTO_NOTES __attribute__((cleanup(notes_release)))

/* The document of *out has `descriptions`, and the first four lists. After a failure *out owns
 * nothing. */
bool notes_read(connection *broker, const char *source, source_notes *out, failure *why);

/* Changes `notes` with the functions below. It runs again, on fresh notes, when another writer came
 * first. */
typedef bool notes_change(source_notes *notes, void *argument, failure *why);
bool notes_update(connection *broker, const char *source, notes_change *change, void *argument,
                  failure *why);

/* The items of a list as they are stored. Borrowed; NULL when the list was never used. */
json_t *notes_items(const source_notes *self, note_list list);
/* The place of the note with this id, from 0; -1 when there is none. */
int64_t notes_find(const source_notes *self, note_list list, const char *id);
/* Shares `items` into the list. An item with the id of an earlier one replaces it. Returns how many
 * were new. */
size_t notes_add(source_notes *self, note_list list, const json_t *items);
/* Removes the items whose label or id is `which`, and the filters of a table of that name; or else
 * the one with that number, from 1. NULL removes all. Returns how many went. */
size_t notes_remove(source_notes *self, note_list list, const char *which);
/* Lays `descriptions` over the stored ones, which stay wherever it says nothing. */
void notes_describe(source_notes *self, json_t *descriptions);
/* Shares `value` as the whole of the field `name`. */
void notes_replace(source_notes *self, const char *name, json_t *value);

/* The steps of notes_update, for a caller with its own event loop: send `notes.get`, change
 * notes_from_reply, send notes_put_request, and start again while that reply has `conflict`. */
enum { NOTES_ATTEMPTS_MAX = 20 };
bool notes_from_reply(const message *got, source_notes *out, failure *why);
message *notes_put_request(const char *source, const message *got, const source_notes *notes);
