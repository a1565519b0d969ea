/* What a reader knows of a source: its catalog and notes, decoded when a query first needs them. */
#pragma once
#include "executor/source/query_cache.h"
#include "proto/notes.h"
#include "sql/query.h"

/* Start from {0}. Once open it must not move. */
typedef struct {
    bytes *packed_catalog; /* both NULL once decoded, and for a dialect that is not SQL */
    bytes *packed_notes;
    bool is_decoded;
    source_catalog catalog;
    source_notes notes;
    query_cache trees; /* of recent queries. They point into the catalog, and go with it */
} knowledge;

/* In the executor: the part of the notes that a reader needs. The caller releases it. */
bytes *knowledge_pack_notes(const json_t *notes);

/* Shares the two documents, which may be NULL. */
knowledge knowledge_of(bytes *catalog, bytes *notes);
/* Whether `catalog` and `notes` can be read. */
bool knowledge_open(knowledge *self);
/* As sql_resolve does on this catalog, but a recent text is not read again. The caller must not
 * change the tree, and gives it to knowledge_keep. */
sql_query *knowledge_resolve(knowledge *self, const char *text);
/* Takes *query, which may be NULL, and clears it. */
void knowledge_keep(knowledge *self, sql_query **query);
void knowledge_release(knowledge *self);
