/* Catalogs, notes and evaluation reports. The broker stores them and never opens them. A source's
 * "schema" is its catalog without the guard's part, which is all that clients and planners get. */
#include "broker/core/handlers.h"
#include "broker/core/sources.h"
#include "broker/core/tasks.h"

enum { VERSION_SIZE = 32 };

short_text documents_key(const char *source_id)
{
    return short_format("documents/%s", source_id);
}

static short_text blob_name(const char *which, const char *version)
{
    return short_format("%s.%s", which, version);
}

static size_t stored_size(const json_t *record, const char *which)
{
    return (size_t)field_integer(record, short_format("%s_bytes", which).text, 0);
}

json_t *document_write(broker *self, const char *key, const char *which, bytes *content)
{
    digest hash = digest_of(bytes_data(content), bytes_size(content));
    hash.hex[VERSION_SIZE] = '\0';
    blob_put(self, key, blob_name(which, hash.hex).text, content);
    return json_pack("{sssI}", "version", hash.hex, "bytes", (json_int_t)bytes_size(content));
}

void document_commit(broker *self, const char *key, const char *which, json_t *record,
                     const json_t *written)
{
    const char *replaced = field_text(record, which);
    if (replaced && !text_equal(replaced, field_text(written, "version")))
        blob_remove(self, key, blob_name(which, replaced).text, stored_size(record, which));
    field_set(record, which, field(written, "version"));
    field_set(record, short_format("%s_bytes", which).text, field(written, "bytes"));
}

void document_abandon(broker *self, const char *key, const char *which, const json_t *record,
                      const json_t *written)
{
    const char *version = field_text(written, "version");
    if (!text_equal(field_text(record, which), version))
        blob_remove(self, key, blob_name(which, version).text,
                    (size_t)field_integer(written, "bytes", 0));
}

/* `fields` is handed over. */
static void reply_with_document(broker *self, request *asked, json_t *fields, const char *key,
                                const json_t *record, const char *which)
{
    message *answer = message_with("reply", fields);
    if (field(record, which))
        reply_with_blob(self, asked, &answer, key, blob_name(which, field_text(record, which)).text,
                        stored_size(record, which));
    else
        reply_with(self, asked, &answer);
}

void on_source_show(broker *self, request *asked)
{
    const json_t *source = source_requested(self, asked);
    if (source)
        reply_with_document(self, asked, json_pack("{so}", "source", source_view(source, asked)),
                            documents_key(field_text(source, "id")).text, source, "schema");
}

void on_notes_get(broker *self, request *asked)
{
    const json_t *source = source_requested(self, asked);
    if (source)
        reply_with_document(self, asked,
                            json_pack("{ss}", "version", field_text_or(source, "notes", "")),
                            documents_key(field_text(source, "id")).text, source, "notes");
}

void on_document(broker *self, request *asked)
{
    const json_t *source =
        field(self->sources_by_id, field_text_or(asked->body->head, "source", ""));
    if (!source) {
        refuse(self, asked, KIND_NOT_FOUND, "the database has been removed");
        return;
    }
    const char *which = text_equal(request_text(asked, "which"), "notes") ? "notes" : "catalog";
    json_t *fields = json_pack("{ss}", "version", field_text_or(source, which, ""));
    if (text_equal(which, "catalog") && worker_at(self, &asked->from)->role == ROLE_PLANNER)
        which = "schema";
    reply_with_document(self, asked, fields, documents_key(field_text(source, "id")).text, source,
                        which);
}

static void on_notes_stored(broker *self, const continuation *then, findings found)
{
    (void)found;
    request *asked = then->request;
    const json_t *written = field(then->context, "written");
    const char *id = field_text(then->context, "source");
    json_t *source = field(self->sources_by_id, id);
    if (!source ||
        !text_equal(field_text_or(source, "notes", ""), request_text(asked, "version"))) {
        document_abandon(self, documents_key(id).text, "notes", source, written);
        reply(self, asked,
              json_pack("{sbso}", "conflict", true, "error",
                        notice_new(KIND_INVALID_REQUEST,
                                   "the notes were changed meanwhile; read them again")));
        return;
    }
    record_change(self, "source:%s:%s", field_text(source, "tenant"), field_text(source, "name"));
    document_commit(self, documents_key(id).text, "notes", source, written);
    reply(self, asked, json_pack("{sO}", "version", field(written, "version")));
}

static bool has_content(broker *self, request *asked)
{
    if (bytes_size(message_part(asked->body, 0)) > 0)
        return true;
    refuse(self, asked, KIND_INVALID_REQUEST, "%s needs a part with the content",
           message_type(asked->body));
    return false;
}

void on_notes_put(broker *self, request *asked)
{
    const json_t *source = source_requested(self, asked);
    if (!source || !has_content(self, asked))
        return;
    const char *id = field_text(source, "id");
    json_t *written =
        document_write(self, documents_key(id).text, "notes", message_part(asked->body, 0));
    json_t *context = json_pack("{ssso}", "source", id, "written", written);
    store_then(self, CHANNEL_BULK, (continuation){on_notes_stored, asked, context, NULL});
}

static void on_report_stored(broker *self, const continuation *then, findings found)
{
    (void)found;
    request *asked = then->request;
    short_text key = short_format("report/%s", asked->tenant);
    if (record_find(self, "tenant:%s", asked->tenant))
        document_commit(self, key.text, "report", record_change(self, "report:%s", asked->tenant),
                        then->context);
    else
        document_abandon(self, key.text, "report", NULL, then->context);
    reply(self, asked, NULL);
}

void on_report_put(broker *self, request *asked)
{
    if (!has_content(self, asked))
        return;
    short_text key = short_format("report/%s", asked->tenant);
    json_t *written = document_write(self, key.text, "report", message_part(asked->body, 0));
    store_then(self, CHANNEL_BULK, (continuation){on_report_stored, asked, written, NULL});
}

void on_report_get(broker *self, request *asked)
{
    const json_t *record = record_find(self, "report:%s", asked->tenant);
    if (record)
        reply_with_document(self, asked, NULL, short_format("report/%s", asked->tenant).text,
                            record, "report");
    else
        refuse(self, asked, KIND_NOT_FOUND,
               "no evaluation has been stored; make one with `askq eval run`");
}
