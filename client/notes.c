#include "client/notes.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/pack.h"

json_t *notes_from_reply(const message *got, failure *why)
{
    if (field(got->head, "error")) {
        failure_from_json(why, field(got->head, "error"));
        return NULL;
    }
    bytes *stored = message_part(got, 0);
    json_t *notes = bytes_size(stored) == 0
                        ? json_object()
                        : unpack_document(bytes_data(stored), bytes_size(stored), why);
    if (notes) {
        json_auto_t *empty = json_pack("{s:i, s:[], s:[], s:[], s:[], s:{}}", "v", 1, "hints",
                                       "glossary", "examples", "questions", "descriptions");
        json_object_update_missing(notes, empty);
    }
    return notes;
}

static message *request_about(const char *type, const char *source)
{
    message *request = message_new(type);
    field_set_text(request->head, "name", source);
    return request;
}

message *notes_put_request(const char *source, const message *got, const json_t *notes)
{
    message *request = request_about("notes.put", source);
    field_set_text(request->head, "version", field_text_or(got->head, "version", ""));
    AUTO_BYTES bytes *packed = pack_document(notes);
    message_add_part(request, packed);
    return request;
}

json_t *notes_read(connection *broker, const char *source, failure *why)
{
    message *request = request_about("notes.get", source);
    AUTO_MESSAGE message *got = connection_exchange(broker, &request);
    return notes_from_reply(got, why);
}

bool notes_update(connection *broker, const char *source, notes_change *change, void *argument,
                  failure *why)
{
    for (int attempt = 1;; attempt++) {
        message *request = request_about("notes.get", source);
        AUTO_MESSAGE message *got = connection_exchange(broker, &request);
        json_auto_t *notes = notes_from_reply(got, why);
        if (!notes || !change(notes, argument, why))
            return false;
        request = notes_put_request(source, got, notes);
        AUTO_MESSAGE message *put = connection_exchange(broker, &request);
        const json_t *error = field(put->head, "error");
        if (!error)
            return true;
        if (!field_flag(put->head, "conflict") || attempt == NOTES_ATTEMPTS_MAX)
            return failure_from_json(why, error);
    }
}

const char *notes_item_name(const char *list, const json_t *item)
{
    if (json_is_string(item))
        return json_string_value(item);
    if (text_equal(list, "hints"))
        return field_text_or(item, "text", "");
    return field_text_or(item, text_equal(list, "glossary") ? "term" : "question", "");
}

/* The same hint may be given for two tables. The caller frees the result. */
static char *identity(const char *list, const json_t *item)
{
    return text_format("%s\n%s", field_text_or(item, "table", ""), notes_item_name(list, item));
}

size_t notes_add(json_t *notes, const char *list, const json_t *items)
{
    json_t *kept = field(notes, list);
    json_auto_t *positions = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (kept, index, item) {
        AUTO_FREE char *key = identity(list, item);
        field_set_integer(positions, key, (int64_t)index);
    }
    size_t size_before = json_array_size(kept);
    json_array_foreach (items, index, item) {
        AUTO_FREE char *key = identity(list, item);
        int64_t position = field_integer(positions, key, -1);
        if (position >= 0) {
            json_array_set(kept, (size_t)position, item);
        } else {
            field_set_integer(positions, key, (int64_t)json_array_size(kept));
            json_array_append(kept, item);
        }
    }
    return json_array_size(kept) - size_before;
}
