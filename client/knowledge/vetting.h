/* Holds a batch of notes against their database: names against the catalog at once, and SQL against
 * an executor's guard, in as many calls as that takes. */
#pragma once
#include "client/notes.h"

typedef struct {
    note_list list;
    size_t number; /* its place in a file or a list, from 1 */
    json_t *item;  /* in its stored form, unless it was never whole */
    failure *problem;
    bool only_sql_fails; /* its names fit */
} vetted_note;

typedef struct {
    size_t note;
    char *sql;
} vetted_query;

/* Start from {0}. */
typedef struct {
    LIST_OF(vetted_note) notes;
    LIST_OF(vetted_query) queries;
    size_t checked; /* of the queries */
    size_t problems;
} vetting;

void vetting_release(vetting *self);

/* Copies a note that is in its stored form. */
void vetting_add(vetting *self, const source_catalog *catalog, note_list list, size_t number,
                 const json_t *item);
/* The same for a record as a person wrote it. An example whose `db_id` is not `source` is about
 * another database. */
void vetting_add_record(vetting *self, const source_catalog *catalog, const char *source,
                        note_list list, size_t number, json_t *record);
/* Every one of the stored notes. */
void vetting_add_all(vetting *self, const source_catalog *catalog, const source_notes *notes);

/* A new `notes.check` for the next queries; NULL when none is left. */
message *vetting_request(const vetting *self, const char *source);
/* Takes in its reply. False when the database could not be asked. */
bool vetting_hear(vetting *self, const message *reply, failure *why);
/* Gives `why` as the problem of each note that has a query left. */
void vetting_give_up(vetting *self, const failure *why);

/* A new {"kind", "number", "id", "note", "reason"} for a note that has a problem. */
json_t *vetted_note_to_json(const vetted_note *self);
