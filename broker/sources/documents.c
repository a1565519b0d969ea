/* Calls that read a source's catalog or notes, or replace its notes. */
#include "broker/sources/state.h"

void on_source_show(sources *self, call *asked)
{
    const source *shown = source_seen(self, asked);
    if (shown)
        reply_with_document(asked,
                            json_pack("{so}", "source", source_view(self, shown, &asked->who)),
                            documents_key(shown->id).text, "schema", &shown->schema);
}

static json_t *version_field(const document *named)
{
    return json_pack("{ss}", "version", named->version);
}

static void reply_with_notes(call *asked, const source *noted)
{
    reply_with_document(asked, version_field(&noted->notes), documents_key(noted->id).text, "notes",
                        &noted->notes);
}

void on_notes_get(sources *self, call *asked)
{
    const source *noted = source_seen(self, asked);
    if (noted)
        reply_with_notes(asked, noted);
}

void on_document(sources *self, call *asked)
{
    const source *found = source_of_task(self, call_text(asked, "source"));
    const worker *caller = dispatcher_worker_at(self->workers, &asked->from);
    if (!found)
        refuse(asked, KIND_NOT_FOUND, "the database has been removed");
    else if (text_equal(call_text(asked, "which"), "notes"))
        reply_with_notes(asked, found);
    else if (text_equal(call_text(asked, "which"), "names") && caller->role == ROLE_PLANNER)
        reply_with_document(asked, version_field(&found->names), documents_key(found->id).text,
                            "names", &found->names);
    else if (caller->role == ROLE_EXECUTOR)
        reply_with_document(asked, version_field(&found->catalog), documents_key(found->id).text,
                            "catalog", &found->catalog);
    else
        reply_with_document(asked, version_field(&found->catalog), documents_key(found->id).text,
                            "schema", &found->schema);
}

typedef struct {
    sources *owner;
    call *asked;
    char source_id[SOURCE_ID_SIZE + 1];
    document written;
} upload;

static void on_notes_stored(void *state, findings found)
{
    (void)found;
    AUTO_FREE upload *done = state;
    storage *store = done->owner->store;
    source *noted = source_with_id(done->owner, done->source_id);
    short_text key = documents_key(done->source_id);
    if (!noted || !text_equal(noted->notes.version, call_text(done->asked, "version"))) {
        document_abandon(store, key.text, "notes", noted ? &noted->notes : NULL, &done->written);
        json_t *error =
            notice_new(KIND_INVALID_REQUEST, "the notes were changed meanwhile; read them again");
        reply(done->asked, json_pack("{sbso}", "conflict", true, "error", error));
        return;
    }
    record_touch(noted);
    document_commit(store, key.text, "notes", &noted->notes, &done->written);
    reply(done->asked, version_field(&done->written));
}

void on_notes_put(sources *self, call *asked)
{
    const source *noted = source_requested(self, asked);
    bytes *content = noted ? call_content(asked) : NULL;
    if (!content)
        return;
    upload *begun = NEW(upload);
    begun->owner = self;
    begun->asked = asked;
    SET_CHARS(begun->source_id, noted->id);
    begun->written = document_write(self->store, documents_key(noted->id).text, "notes", content);
    store_then(self->store, CHANNEL_BULK, (continuation){on_notes_stored, begun, free});
}
