#include "client/knowledge/edit.h"
#include "client/knowledge/import.h"
#include "client/knowledge/note_file.h"
#include "client/sources.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/pack.h"
#include "proto/review.h"
#include <assert.h>

/* Takes in a reply, and gives the next request. NULL ends the edit. */
typedef message *edit_stage(note_edit *self, const message *reply);

struct note_edit {
    edit_action action;
    note_list list;
    char *source;
    json_t *record;
    char *which;
    char *file_name;
    buffer content;
    char *db_id;
    bool keeps_existing;

    edit_stage *awaited;
    source_catalog catalog;
    vetting batch;
    note_import imported;
    json_t *warnings;
    int attempts;
    json_t *outcome;
    bool failed;
    failure why;
};

static edit_stage on_notes_to_change, on_checked;

static message *give_up(note_edit *self)
{
    self->failed = true;
    return NULL;
}

static message *ask_about_source(note_edit *self, const char *type, edit_stage *next)
{
    message *request = message_new(type);
    field_set_text(request->head, "name", self->source);
    self->awaited = next;
    return request;
}

static message *ask_about_review(note_edit *self, const char *type, edit_stage *next)
{
    message *request = message_new(type);
    field_set_text(request->head, "name", self->which);
    self->awaited = next;
    return request;
}

static message *on_review_corrected(note_edit *self, const message *reply)
{
    if (!reply_accepted(reply, &self->why)) {
        failure_reword(&self->why, self->why.kind, "the example was saved, but %s",
                       self->why.message);
        return give_up(self);
    }
    json_object_del(self->outcome, "note");
    field_set(self->outcome, "review", field(reply->head, "review"));
    return NULL;
}

static message *correct_review(note_edit *self)
{
    message *request = ask_about_review(self, "review.correct", on_review_corrected);
    fields_copy(request->head, field(self->outcome, "note"),
                (const char *[]){"question", "sql", NULL});
    return request;
}

static message *on_written(note_edit *self, const message *reply)
{
    if (reply_accepted(reply, &self->why))
        return self->action == EDIT_CORRECT ? correct_review(self) : NULL;
    if (!field_flag(reply->head, "conflict") || ++self->attempts == NOTES_ATTEMPTS_MAX)
        return give_up(self);
    return ask_about_source(self, "notes.get", on_notes_to_change);
}

static json_t *add_notes(const note_edit *self, source_notes *notes)
{
    json_auto_t *items = json_array();
    for (size_t i = 0; i < self->batch.notes.count; i++)
        json_array_append(items, self->batch.notes.items[i].item);
    size_t added = notes_add(notes, self->list, items);
    json_t *outcome = json_pack("{sI sI}", "added", (json_int_t)added, "replaced",
                                (json_int_t)(json_array_size(items) - added));
    if (self->action == EDIT_ADD_FILE)
        field_set(outcome, "warnings", self->warnings);
    else
        json_object_set_new(outcome, "note", note_with_id(self->list, json_array_get(items, 0)));
    return outcome;
}

static json_t *missing(note_edit *self)
{
    fail(&self->why, KIND_NOT_FOUND, "\"%s\" is not in the %s", self->which,
         note_list_name(self->list));
    return NULL;
}

/* The note keeps its place. Under a new name it must not take another's. */
static json_t *replace_note(note_edit *self, source_notes *notes)
{
    json_t *item = self->batch.notes.items[0].item;
    int64_t place = notes_find(notes, self->list, self->which);
    int64_t other = notes_find(notes, self->list, note_id_of(self->list, item).text);
    if (place < 0)
        return missing(self);
    if (other >= 0 && other != place) {
        AUTO_FREE char *label = note_label(self->list, item);
        fail(&self->why, KIND_INVALID_REQUEST, "another note is already \"%.200s\"", label);
        return NULL;
    }
    json_array_set(notes_items(notes, self->list), (size_t)place, item);
    return add_notes(self, notes);
}

static json_t *change_notes(note_edit *self, source_notes *notes)
{
    if (self->action == EDIT_REMOVE) {
        size_t removed = notes_remove(notes, self->list, self->which);
        return removed > 0 || !self->which ? json_pack("{sI}", "removed", (json_int_t)removed)
                                           : missing(self);
    }
    if (self->action == EDIT_IMPORT)
        return note_import_apply(&self->imported, &self->batch, notes);
    return self->action == EDIT_REPLACE ? replace_note(self, notes) : add_notes(self, notes);
}

/* New; NULL when the note would replace none, or only itself. */
static json_t *note_in_the_way(const note_edit *self, const source_notes *notes)
{
    json_t *item = self->batch.notes.items[0].item;
    int64_t place = notes_find(notes, self->list, note_id_of(self->list, item).text);
    json_t *other =
        place < 0 ? NULL : json_array_get(notes_items(notes, self->list), (size_t)place);
    return other && !json_equal(other, item)
               ? json_pack("{so}", "existing", note_with_id(self->list, other))
               : NULL;
}

static message *on_notes_to_change(note_edit *self, const message *reply)
{
    AUTO_NOTES source_notes notes = {0};
    if (!notes_from_reply(reply, &notes, &self->why))
        return give_up(self);
    json_decref(self->outcome);
    self->outcome = self->keeps_existing ? note_in_the_way(self, &notes) : NULL;
    if (self->outcome)
        return NULL;
    self->outcome = change_notes(self, &notes);
    if (!self->outcome)
        return give_up(self);
    message *request = notes_put_request(self->source, reply, &notes);
    /* A plan or a draft may be nested too deeply to be read back, and all would be lost with it. */
    const bytes *packed = message_part(request, 0);
    json_auto_t *read_back = unpack_document(bytes_data(packed), bytes_size(packed), &self->why);
    self->awaited = on_written;
    if (read_back)
        return request;
    message_destroy(&request);
    fail(&self->why, KIND_INVALID_REQUEST, "the notes cannot be stored: %s", self->why.message);
    return give_up(self);
}

static message *refuse_first_problem(note_edit *self)
{
    const vetted_note *note = self->batch.notes.items;
    while (!note->problem)
        note++;
    self->why = *note->problem;
    const char *kind = note->only_sql_fails ? KIND_INVALID_SQL : KIND_INVALID_REQUEST;
    if (self->action == EDIT_ADD_FILE)
        failure_reword(&self->why, kind, "%s, record %zu: %s (nothing was added)", self->file_name,
                       note->number, note->problem->message);
    else
        failure_reword(&self->why, kind, "cannot save the %s: %s", note_kind_of(self->list)->noun,
                       note->problem->message);
    return give_up(self);
}

static json_t *list_misfits(const vetting *batch)
{
    json_t *misfits = json_array();
    for (size_t i = 0; i < batch->notes.count; i++)
        if (batch->notes.items[i].problem)
            json_array_append_new(misfits, vetted_note_to_json(&batch->notes.items[i]));
    return json_pack("{so}", "misfits", misfits);
}

static message *go_on_vetting(note_edit *self)
{
    bool tolerates_problems = self->action == EDIT_IMPORT || self->action == EDIT_REVIEW;
    if (self->batch.problems > 0 && !tolerates_problems)
        return refuse_first_problem(self);
    message *check = vetting_request(&self->batch, self->source);
    self->awaited = on_checked;
    if (check)
        return check;
    if (self->action != EDIT_REVIEW)
        return ask_about_source(self, "notes.get", on_notes_to_change);
    self->outcome = list_misfits(&self->batch);
    return NULL;
}

static message *on_checked(note_edit *self, const message *reply)
{
    if (vetting_hear(&self->batch, reply, &self->why))
        return go_on_vetting(self);
    failure_reword(&self->why, self->why.kind, "the notes' SQL could not be checked: %s",
                   self->why.message);
    return give_up(self);
}

static message *on_notes_to_review(note_edit *self, const message *reply)
{
    AUTO_NOTES source_notes notes = {0};
    if (!notes_from_reply(reply, &notes, &self->why))
        return give_up(self);
    vetting_add_all(&self->batch, &self->catalog, &notes);
    return go_on_vetting(self);
}

static bool read_file_of_notes(note_edit *self)
{
    json_auto_t *records =
        note_file_records(self->list, self->file_name, &self->content, self->warnings, &self->why);
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record)
        if (!self->db_id || text_equal(field_text(record, "db_id"), self->db_id))
            vetting_add_record(&self->batch, &self->catalog, self->source, self->list, index + 1,
                               record);
    return records && (self->batch.notes.count > 0 ||
                       fail(&self->why, KIND_INVALID_REQUEST, "it holds nothing to add"));
}

/* Nothing is parsed before this reply, which shows that the caller's key is good. */
static message *on_catalog(note_edit *self, const message *reply)
{
    if (!reply_accepted(reply, &self->why) || !catalog_of_reply(reply, &self->catalog, &self->why))
        return give_up(self);
    if (self->action == EDIT_REVIEW)
        return ask_about_source(self, "notes.get", on_notes_to_review);
    if (self->record) {
        vetting_add_record(&self->batch, &self->catalog, self->source, self->list, 1, self->record);
        return go_on_vetting(self);
    }
    bool is_read = self->action == EDIT_IMPORT
                       ? note_import_read(&self->imported, &self->content, &self->catalog,
                                          self->source, &self->batch, &self->why)
                       : read_file_of_notes(self);
    if (is_read)
        return go_on_vetting(self);
    fail(&self->why, KIND_INVALID_REQUEST, "%s: %s", self->file_name, self->why.message);
    return give_up(self);
}

static bool complete_correction(json_t *record, const json_t *review, failure *why)
{
    /* Asked alone, "And last year?" would get this query. */
    if (!field(record, "question") && (field(review, "earlier") || !field(review, "question")))
        return fail(why, KIND_INVALID_REQUEST, "that run %s, so give the whole question too",
                    field(review, "question") ? "follows another" : "has no question");
    if (!field(record, "question"))
        field_set(record, "question", field(review, "question"));
    review_correction checked;
    if (!shape_decode(&review_correction_shape, record, &checked, (shape_rules){0}, why))
        return false;
    shape_release(&review_correction_shape, &checked);
    return true;
}

static message *on_review(note_edit *self, const message *reply)
{
    const json_t *review = field(reply->head, "review");
    if (!reply_accepted(reply, &self->why) ||
        !complete_correction(self->record, review, &self->why))
        return give_up(self);
    free(self->source);
    self->source = text_copy(field_text(review, "db"));
    return ask_about_source(self, "source.show", on_catalog);
}

note_edit *note_edit_new(edit_order order)
{
    note_edit *self = NEW(note_edit);
    *self = (note_edit){.action = order.action,
                        .list = order.list,
                        .source = text_copy(order.source),
                        .record = json_copy(order.record),
                        .which = text_copy(order.which),
                        .file_name = text_copy(order.file_name),
                        .db_id = text_copy(order.db_id),
                        .keeps_existing = order.keeps_existing,
                        .warnings = json_array()};
    if (order.content)
        buffer_append(&self->content, buffer_text(order.content), order.content->size);
    return self;
}

void note_edit_destroy(note_edit **self)
{
    note_edit *ended = *self;
    if (!ended)
        return;
    free(ended->source);
    json_decref(ended->record);
    free(ended->which);
    free(ended->file_name);
    buffer_release(&ended->content);
    free(ended->db_id);
    catalog_release(&ended->catalog);
    vetting_release(&ended->batch);
    note_import_release(&ended->imported);
    json_decref(ended->warnings);
    json_decref(ended->outcome);
    free(ended);
    *self = NULL;
}

message *note_edit_step(note_edit *self, const message *reply)
{
    if (reply)
        return self->awaited(self, reply);
    if (self->action == EDIT_CORRECT)
        return ask_about_review(self, "review.get", on_review);
    return self->action == EDIT_REMOVE ? ask_about_source(self, "notes.get", on_notes_to_change)
                                       : ask_about_source(self, "source.show", on_catalog);
}

json_t *note_edit_outcome(const note_edit *self, failure *why)
{
    assert(self->failed || self->outcome);
    if (!self->failed)
        return json_incref(self->outcome);
    *why = self->why;
    return NULL;
}

json_t *note_edit_run(connection *broker, edit_order order, failure *why)
{
    note_edit *edit = note_edit_new(order);
    for (message *request = note_edit_step(edit, NULL); request;) {
        AUTO_MESSAGE message *reply = connection_exchange(broker, &request);
        request = note_edit_step(edit, reply);
    }
    json_t *outcome = note_edit_outcome(edit, why);
    note_edit_destroy(&edit);
    return outcome;
}
