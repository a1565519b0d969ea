#include "executor/advice/knowledge.h"
#include "common/json.h"
#include "proto/pack.h"

enum { KEPT_NODES_MAX = 500 };

bytes *knowledge_pack_notes(const json_t *notes)
{
    static const char *const needed[] = {"filters", "relationships", "accepted_values", NULL};
    json_auto_t *part = json_object();
    fields_copy(part, notes, needed);
    return pack_document(part);
}

knowledge knowledge_of(bytes *catalog, bytes *notes)
{
    return (knowledge){.packed_catalog = bytes_retain(catalog),
                       .packed_notes = bytes_retain(notes)};
}

static json_t *take_document(bytes **packed)
{
    failure unreadable;
    json_t *document = unpack_document(bytes_data(*packed), bytes_size(*packed), &unreadable);
    bytes_release(packed);
    return document;
}

bool knowledge_open(knowledge *self)
{
    if (!self->packed_catalog)
        return self->is_decoded;
    json_auto_t *catalog = take_document(&self->packed_catalog);
    json_auto_t *notes = take_document(&self->packed_notes);
    failure why;
    self->is_decoded = catalog && notes && catalog_decode(catalog, &self->catalog, &why) &&
                       notes_decode(notes, &self->notes, &why);
    if (self->is_decoded)
        notes_extend_catalog(&self->notes, &self->catalog);
    return self->is_decoded;
}

sql_query *knowledge_resolve(knowledge *self, const char *text)
{
    sql_query *kept = query_cache_take(&self->trees, text);
    if (kept)
        return kept;
    return knowledge_open(self) ? sql_resolve(text, &self->catalog) : NULL;
}

static void discard_tree(void *value)
{
    sql_query *query = value;
    sql_query_destroy(&query);
}

/* A short text makes a large tree when its tables are wide. */
static bool is_small(const sql_query *query)
{
    size_t nodes = query->exprs.count;
    for (size_t i = 0; i < query->sources.count; i++)
        nodes += query->sources.items[i]->fields.count;
    return nodes <= KEPT_NODES_MAX;
}

void knowledge_keep(knowledge *self, sql_query **query)
{
    if (*query && is_small(*query))
        query_cache_put(&self->trees, (*query)->text, *query, discard_tree);
    else
        discard_tree(*query);
    *query = NULL;
}

void knowledge_release(knowledge *self)
{
    query_cache_clear(&self->trees, discard_tree);
    bytes_release(&self->packed_catalog);
    bytes_release(&self->packed_notes);
    catalog_release(&self->catalog);
    notes_release(&self->notes);
    *self = (knowledge){0};
}
