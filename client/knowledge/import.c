#include "client/knowledge/import.h"
#include "client/knowledge/dbt.h"
#include "client/records.h"
#include "common/json.h"
#include "common/text.h"
#include <string.h>

typedef struct {
    json_int_t added;
    json_int_t replaced;
    json_int_t unchanged;
    json_int_t removed;
    json_t *skipped;
} tally;

void note_import_release(note_import *self)
{
    free(self->origin);
    json_decref(self->drafts);
    json_decref(self->skipped);
    *self = (note_import){0};
}

static bool check_export(json_t *document, failure *why)
{
    bool has_notes = json_is_object(field(document, "descriptions"));
    for (note_list list = 0; list < NOTES_LISTS; list++) {
        const json_t *items = field(document, note_list_name(list));
        if (items && !json_is_array(items))
            return fail(why, KIND_INVALID_REQUEST, "its \"%s\" must be a list",
                        note_list_name(list));
        has_notes |= items != NULL;
    }
    if (field_integer(document, "v", NOTES_VERSION) > NOTES_VERSION)
        return fail(why, KIND_INVALID_REQUEST, "it was exported by a newer askq");
    return has_notes ||
           fail(why, KIND_INVALID_REQUEST,
                "it is neither a dbt manifest.json nor the output of `askq db export`");
}

static void skip_unknown_fields(json_t *document, json_t *skipped)
{
    const char *name;
    json_t *value;
    json_object_foreach (document, name, value)
        if (note_list_named(name) == NOTES_LISTS && !text_equal(name, "v") &&
            !text_equal(name, "descriptions"))
            json_array_append_new(skipped, json_pack("{ss ss ss}", "kind", "field", "note", name,
                                                     "reason", "askq has no such kind of note"));
}

bool note_import_read(note_import *self, const buffer *content, const source_catalog *catalog,
                      const char *source, vetting *batch, failure *why)
{
    json_auto_t *values = records_check_encoding(content, why)
                              ? records_parse_json(buffer_text(content), content->size, why)
                              : NULL;
    if (!values)
        return false;
    json_t *document = json_array_size(values) == 1 ? json_array_get(values, 0) : NULL;
    self->skipped = json_array();
    json_auto_t *lists = NULL;
    if (dbt_is_manifest(document)) {
        self->origin = dbt_origin(document);
        lists = dbt_read(document, catalog, self->skipped);
    } else if (check_export(document, why)) {
        lists = json_incref(document);
        self->drafts = json_incref(field(document, "descriptions"));
        skip_unknown_fields(document, self->skipped);
    }
    for (note_list list = 0; list < NOTES_LISTS; list++) {
        size_t index;
        json_t *record;
        json_array_foreach (field(lists, note_list_name(list)), index, record) {
            if (self->origin)
                field_set_text(record, "origin", self->origin);
            vetting_add_record(batch, catalog, source, list, index + 1, record);
        }
    }
    return lists != NULL;
}

static void skip(tally *counts, const vetted_note *note, const char *preface, const char *reason)
{
    AUTO_FREE char *label = note_label(note->list, note->item);
    AUTO_FREE char *text = text_format("%s%s", preface, reason);
    json_t *skipped = json_pack("{ss}", "kind", note_list_name(note->list));
    field_set_text(skipped, "note", label);
    field_set_text(skipped, "reason", text);
    json_array_append_new(counts->skipped, skipped);
}

/* A new reference, or NULL. A metric whose SQL this database cannot run still has its meaning. */
static json_t *usable_item(const note_import *self, const vetted_note *note, tally *counts)
{
    if (!note->problem)
        return json_incref(note->item);
    bool keeps_meaning = self->origin && note->only_sql_fails;
    skip(counts, note, keeps_meaning ? "only its meaning is kept, since its SQL fails: " : "",
         note->problem->message);
    json_t *item = keeps_meaning ? json_copy(note->item) : NULL;
    json_object_del(item, "sql");
    return item;
}

static json_t *index_by_id(note_list list, const json_t *items)
{
    json_t *by_id = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (items, index, item)
        field_set(by_id, note_id_of(list, item).text, item);
    return by_id;
}

static void drop_departed(const char *origin, note_list list, json_t *stored, const json_t *taken,
                          tally *counts)
{
    for (size_t index = json_array_size(stored); index-- > 0;) {
        const json_t *item = json_array_get(stored, index);
        if (text_equal(field_text(item, "origin"), origin) &&
            !field(taken, note_id_of(list, item).text)) {
            json_array_remove(stored, index);
            counts->removed++;
        }
    }
}

static void apply_list(const note_import *self, const vetting *batch, note_list list,
                       source_notes *notes, tally *counts)
{
    json_auto_t *stored = index_by_id(list, notes_items(notes, list));
    json_auto_t *taken = json_object();
    json_auto_t *items = json_array();
    for (size_t i = 0; i < batch->notes.count; i++) {
        const vetted_note *note = &batch->notes.items[i];
        json_auto_t *item = note->list == list ? usable_item(self, note, counts) : NULL;
        if (!item)
            continue;
        note_id id = note_id_of(list, item);
        const json_t *earlier = field(stored, id.text);
        if (field(taken, id.text)) {
            if (!self->origin) /* a manifest often says a thing in two ways */
                skip(counts, note, "", "the file has it twice, and the first is kept");
            continue;
        }
        field_set_flag(taken, id.text, true);
        if (earlier && self->origin && !field(earlier, "origin")) {
            skip(counts, note, "", "what a person wrote here is kept");
        } else if (earlier && json_equal(earlier, item)) {
            counts->unchanged++;
        } else {
            ++*(earlier ? &counts->replaced : &counts->added);
            json_array_append(items, item);
        }
    }
    drop_departed(self->origin, list, notes_items(notes, list), taken, counts);
    if (json_array_size(items) > 0)
        notes_add(notes, list, items);
}

json_t *note_import_apply(const note_import *self, const vetting *batch, source_notes *notes)
{
    tally counts = {.skipped = json_copy(self->skipped)};
    for (note_list list = 0; list < NOTES_LISTS; list++)
        apply_list(self, batch, list, notes, &counts);
    notes_describe(notes, self->drafts);
    return json_pack("{sI sI sI sI so}", "added", counts.added, "replaced", counts.replaced,
                     "unchanged", counts.unchanged, "removed", counts.removed, "skipped",
                     counts.skipped);
}

static int append_piece(const char *piece, size_t size, void *out)
{
    buffer_append(out, piece, size);
    return 0;
}

void notes_export(const source_notes *notes, buffer *out)
{
    json_auto_t *document = json_copy(notes->document);
    for (note_list list = 0; list < NOTES_LISTS; list++)
        if (!notes_items(notes, list))
            json_object_set_new(document, note_list_name(list), json_array());
    json_dump_callback(document, append_piece, out, JSON_INDENT(2) | JSON_SORT_KEYS);
    buffer_append_char(out, '\n');
}
