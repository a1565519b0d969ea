/* What a reader knows of a source: its catalog and notes, decoded when a query first needs them. */
#pragma once
#include "proto/notes.h"

/* Start from {0}. */
typedef struct {
    bytes *packed_catalog; /* both NULL once decoded, and for a dialect that is not SQL */
    bytes *packed_notes;
    bool is_decoded;
    source_catalog catalog;
    source_notes notes;
} knowledge;

/* In the executor: the part of the notes that a reader needs. The caller releases it. */
bytes *knowledge_pack_notes(const json_t *notes);

/* Shares the two documents, which may be NULL. */
knowledge knowledge_of(bytes *catalog, bytes *notes);
/* Whether `catalog` and `notes` can be read. */
bool knowledge_open(knowledge *self);
void knowledge_release(knowledge *self);
