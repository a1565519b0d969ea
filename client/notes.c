#include "client/notes.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/pack.h"
#include <ctype.h>
#include <string.h>

static const struct {
    const char *name;
    const char *naming_field; /* NULL when a note is known by its table and columns */
} lists[NOTES_LISTS] = {
    [NOTES_HINTS] = {"hints", "text"},
    [NOTES_GLOSSARY] = {"glossary", "term"},
    [NOTES_EXAMPLES] = {"examples", "question"},
    [NOTES_QUESTIONS] = {"questions", "question"},
    [NOTES_FILTERS] = {"filters", "condition"},
    [NOTES_DESCRIPTIONS] = {"owner_descriptions", NULL},
    [NOTES_RELATIONSHIPS] = {"relationships", NULL},
    [NOTES_VALUES] = {"accepted_values", NULL},
};

const char *note_list_name(note_list list)
{
    return lists[list].name;
}

note_list note_list_named(const char *name)
{
    note_list list = 0;
    while (list < NOTES_LISTS && !text_equal(lists[list].name, name))
        list++;
    return list;
}

char *note_label(note_list list, const json_t *item)
{
    if (json_is_string(item))
        return text_copy(json_string_value(item));
    if (lists[list].naming_field)
        return text_copy(field_text_or(item, lists[list].naming_field, ""));
    buffer label = {0};
    buffer_append_text(&label, field_text_or(item, "table", ""));
    if (field_text(item, "column"))
        buffer_printf(&label, ".%s", field_text(item, "column"));
    size_t index;
    json_t *column;
    json_array_foreach (field(item, "columns"), index, column)
        if (json_is_string(column))
            buffer_printf(&label, "%c%s", index == 0 ? '.' : ',', json_string_value(column));
    return buffer_take(&label);
}

/* The same hint or filter may be given for two tables. A term has one meaning, in any case. */
note_id note_id_of(note_list list, const json_t *item)
{
    AUTO_FREE char *label = note_label(list, item);
    for (char *letter = label; list == NOTES_GLOSSARY && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const char *table = list == NOTES_GLOSSARY ? "" : field_text_or(item, "table", "");
    AUTO_FREE char *identity =
        text_format("%s\n%s\n%s", table, field_text_or(item, "parent", ""), label);
    note_id id = {0};
    memcpy(id.text, digest_of(identity, strlen(identity)).hex, sizeof id.text - 1);
    return id;
}

json_t *note_with_id(note_list list, json_t *item)
{
    json_t *shown = json_is_string(item) ? json_pack("{sO}", "question", item) : json_object();
    json_object_update(shown, item);
    field_set_text(shown, "id", note_id_of(list, item).text);
    return shown;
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

/* A note's own text for an item of a list, and its name before that for a description. */
static json_t *notes_by_text(json_t *notes)
{
    json_t *found = json_object();
    size_t index;
    const char *name;
    json_t *item;
    json_array_foreach (notes, index, item) {
        AUTO_BUFFER buffer text = {0};
        json_append(&text, item);
        json_object_set(found, text.data, item);
    }
    json_object_foreach (notes, name, item) {
        AUTO_BUFFER buffer text = {0};
        buffer_append_text(&text, name);
        json_append(&text, item);
        json_object_set_new(found, text.data, json_pack("{sO}", name, item));
    }
    return found;
}

/* Sets how many of `notes` are not among `others`, and quotes the first few. */
static void add_difference(json_t *change, const char *verb, json_t *notes, const json_t *others)
{
    enum { QUOTED_MAX = 5, QUOTED_MAX_BYTES = 2000 };
    json_auto_t *quoted = json_array();
    json_int_t count = 0;
    const char *text;
    json_t *item;
    json_object_foreach (notes, text, item)
        if (!json_object_get(others, text) && count++ < QUOTED_MAX &&
            strlen(text) <= QUOTED_MAX_BYTES)
            json_array_append(quoted, item);
    if (count > 0)
        json_object_set_new(change, verb, json_pack("{sIsO}", "count", count, "first", quoted));
}

/* For the audit log, since the broker does not open notes. */
static json_t *changes_since(const message *got, const source_notes *notes)
{
    source_notes earlier;
    failure ignored;
    notes_from_reply(got, &earlier, &ignored);
    json_t *changes = json_object();
    const char *kind;
    json_t *list;
    json_object_foreach (notes->document, kind, list) {
        json_t *old_list = field(earlier.document, kind);
        if (json_equal(list, old_list))
            continue;
        json_auto_t *before = notes_by_text(old_list);
        json_auto_t *after = notes_by_text(list);
        json_auto_t *change = json_object();
        add_difference(change, "added", after, before);
        add_difference(change, "removed", before, after);
        if (json_object_size(change) > 0)
            field_set(changes, kind, change);
    }
    notes_release(&earlier);
    return changes;
}

message *notes_put_request(const char *source, const message *got, const source_notes *notes)
{
    message *request = request_about("notes.put", source);
    field_set_text(request->head, "version", field_text_or(got->head, "version", ""));
    json_object_set_new(request->head, "changes", changes_since(got, notes));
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

int64_t notes_find(const source_notes *self, note_list list, const char *id)
{
    size_t index;
    json_t *item;
    json_array_foreach (notes_items(self, list), index, item)
        if (text_equal(note_id_of(list, item).text, id))
            return (int64_t)index;
    return -1;
}

size_t notes_add(source_notes *self, note_list list, const json_t *items)
{
    if (!json_is_array(notes_items(self, list)))
        json_object_set_new(self->document, lists[list].name, json_array());
    json_t *kept = notes_items(self, list);
    json_auto_t *positions = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (kept, index, item)
        field_set_integer(positions, note_id_of(list, item).text, (int64_t)index);
    size_t size_before = json_array_size(kept);
    json_array_foreach (items, index, item) {
        note_id id = note_id_of(list, item);
        int64_t position = field_integer(positions, id.text, -1);
        if (position >= 0) {
            json_array_set(kept, (size_t)position, item);
        } else {
            field_set_integer(positions, id.text, (int64_t)json_array_size(kept));
            json_array_append(kept, item);
        }
    }
    decode_again(self);
    return json_array_size(kept) - size_before;
}

static bool is_called(note_list list, const json_t *item, const char *which)
{
    AUTO_FREE char *label = note_label(list, item);
    return text_equal(label, which) || text_equal(note_id_of(list, item).text, which) ||
           (list == NOTES_FILTERS && text_equal(field_text(item, "table"), which));
}

size_t notes_remove(source_notes *self, note_list list, const char *which)
{
    json_t *items = notes_items(self, list);
    size_t size_before = json_array_size(items);
    for (size_t index = size_before; index-- > 0;)
        if (!which || is_called(list, json_array_get(items, index), which))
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
