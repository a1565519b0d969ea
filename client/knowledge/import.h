/* All of a source's notes as one file: an export, or a dbt manifest. */
#pragma once
#include "client/knowledge/vetting.h"

/* Start from {0}. */
typedef struct {
    char *origin;    /* of a manifest's notes; NULL for an export */
    json_t *drafts;  /* an export's descriptions by a model */
    json_t *skipped; /* {"kind", "note", "reason"} for what the file holds and askq cannot keep */
} note_import;

void note_import_release(note_import *self);

/* Adds the file's notes to `batch`. */
bool note_import_read(note_import *self, const buffer *content, const source_catalog *catalog,
                      const char *source, vetting *batch, failure *why);
/* Once they are vetted, puts those that fit into `notes`. A manifest replaces all that came from
 * the same project before, and nothing that a person wrote. Gives a new account of it. */
json_t *note_import_apply(const note_import *self, const vetting *batch, source_notes *notes);

/* Appends the notes as indented JSON, whose bytes depend on nothing else. */
void notes_export(const source_notes *notes, buffer *out);
