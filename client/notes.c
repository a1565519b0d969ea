#include "client/notes.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/pack.h"

static const struct {
    const char *name;
    const char *naming_field; /* tells an item from the others */
} lists[NOTES_LISTS] = {
    [NOTES_HINTS] = {"hints", "text"},
    [NOTES_GLOSSARY] = {"glossary", "term"},
    [NOTES_EXAMPLES] = {"examples", "question"},
    [NOTES_QUESTIONS] = {"questions", "question"},
};

const char *note_list_name(note_list list)
{
    return lists[list].name;
}

bool notes_from_reply(const message *got, source_notes *out, failure *why)
{
    *out = (source_notes){0};
    if (!reply_accepted(got, why))
        return false;
    bytes *stored = message_part(got, 0);
    json_auto_t *document = bytes_size(stored) == 0
                                ? json_object()
                                : unpack_document(bytes_data(stored), bytes_size(stored), why);
    if (!document)
        return false;
    json_auto_t *empty = json_pack("{s:i, s:[], s:[], s:[], s:[], s:{}}", "v", NOTES_VERSION,
                                   "hints", "glossary", "examples", "questions", "descriptions");
    json_object_update_missing(document, empty);
    return notes_decode(document, out, why);
}

static message *request_about(const char *type, const char *source)
{
    message *request = message_new(type);
    field_set_text(request->head, "name", source);
    return request;
}

message *notes_put_request(const char *source, const message *got, const source_notes *notes)
{
    message *request = request_about("notes.put", source);
    field_set_text(request->head, "version", field_text_or(got->head, "version", ""));
    AUTO_BYTES bytes *packed = pack_document(notes->document);
    message_add_part(request, packed);
    return request;
}

bool notes_read(connection *broker, const char *source, source_notes *out, failure *why)
{
    message *request = request_about("notes.get", source);
    AUTO_MESSAGE message *got = connection_exchange(broker, &request);
    return notes_from_reply(got, out, why);
}

bool notes_update(connection *broker, const char *source, notes_change *change, void *argument,
                  failure *why)
{
    for (int attempt = 1;; attempt++) {
        message *request = request_about("notes.get", source);
        AUTO_MESSAGE message *got = connection_exchange(broker, &request);
        AUTO_NOTES source_notes notes = {0};
        if (!notes_from_reply(got, &notes, why) || !change(&notes, argument, why))
            return false;
        request = notes_put_request(source, got, &notes);
        AUTO_MESSAGE message *put = connection_exchange(broker, &request);
        if (reply_accepted(put, why))
            return true;
        if (!field_flag(put->head, "conflict") || attempt == NOTES_ATTEMPTS_MAX)
            return false;
    }
}

/* Brings the struct up to date with its document. */
static void decode_again(source_notes *self)
{
    json_auto_t *document = json_incref(self->document);
    notes_release(self);
    failure unused; /* its version was accepted when it was read */
    notes_decode(document, self, &unused);
}

json_t *notes_items(const source_notes *self, note_list list)
{
    return field(self->document, lists[list].name);
}

static const char *item_name(note_list list, const json_t *item)
{
    return json_is_string(item) ? json_string_value(item)
                                : field_text_or(item, lists[list].naming_field, "");
}

/* The same hint may be given for two tables. The caller frees the result. */
static char *identity(note_list list, const json_t *item)
{
    return text_format("%s\n%s", field_text_or(item, "table", ""), item_name(list, item));
}

size_t notes_add(source_notes *self, note_list list, const json_t *items)
{
    json_t *kept = notes_items(self, list);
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
    decode_again(self);
    return json_array_size(kept) - size_before;
}

size_t notes_remove(source_notes *self, note_list list, const char *which)
{
    json_t *items = notes_items(self, list);
    size_t size_before = json_array_size(items);
    for (size_t index = size_before; index-- > 0;)
        if (!which || text_equal(item_name(list, json_array_get(items, index)), which))
            json_array_remove(items, index);
    if (which && json_array_size(items) == size_before) {
        char *end = NULL;
        size_t number = strtoul(which, &end, 10);
        if (*end == '\0')
            json_array_remove(items, number - 1);
    }
    decode_again(self);
    return size_before - json_array_size(items);
}

void notes_describe(source_notes *self, json_t *descriptions)
{
    json_object_update_recursive(self->descriptions, descriptions);
}

void notes_replace(source_notes *self, const char *name, json_t *value)
{
    field_set(self->document, name, value);
    decode_again(self);
}
