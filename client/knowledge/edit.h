/* One change to a source's notes, from what a person gave to the stored document: read, vetted and
 * written. The command and the gateway both run it, so no route stores what another would refuse.
 */
#pragma once
#include "client/notes.h"

typedef enum {
    EDIT_ADD,      /* `record`. Gives {"added", "replaced", "note"} */
    EDIT_REPLACE,  /* the note whose id is `which`, by `record`. Gives the same */
    EDIT_ADD_FILE, /* all of `content`, or nothing. Gives {"added", "replaced", "warnings"} */
    EDIT_REMOVE,   /* `which`, as notes_remove reads it. Gives {"removed"} */
    /* `content` is a dbt manifest or an export, and what does not fit is left out.
     * Gives {"added", "replaced", "unchanged", "removed", "skipped"} */
    EDIT_IMPORT,
    EDIT_REVIEW, /* changes nothing. Gives {"misfits"} */
    /* `record` has `sql`, and perhaps `question`. It becomes an example of the database that the
     * review `which` is about, and that review's correction. Gives {"added", "replaced", "review"}
     */
    EDIT_CORRECT,
} edit_action;

/* All of it is copied. */
typedef struct {
    edit_action action;
    const char *source;
    note_list list; /* for the first four actions, and the last */
    json_t *record;
    const char *which;
    const char *file_name;
    const buffer *content;
    const char *db_id; /* of the only records to take from a file; NULL for all */
    /* Where `record` would replace a different note, change nothing and give {"existing"}. */
    bool keeps_existing;
} edit_order;

typedef struct note_edit note_edit;

note_edit *note_edit_new(edit_order order);
void note_edit_destroy(note_edit **self);
/* The next request for the broker, given the reply to the one before, or at first NULL. It is NULL
 * when the edit is over. */
message *note_edit_step(note_edit *self, const message *reply);
/* Then: the outcome as a new reference, or NULL. */
json_t *note_edit_outcome(const note_edit *self, failure *why);

/* All the steps, for a caller that can wait. */
json_t *note_edit_run(connection *broker, edit_order order, failure *why);
