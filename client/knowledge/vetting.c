#include "client/knowledge/vetting.h"
#include "client/knowledge/fit.h"
#include "client/knowledge/kinds.h"
#include "common/json.h"
#include "common/text.h"
#include <string.h>

void vetting_release(vetting *self)
{
    for (size_t i = 0; i < self->notes.count; i++) {
        json_decref(self->notes.items[i].item);
        free(self->notes.items[i].problem);
    }
    for (size_t i = 0; i < self->queries.count; i++)
        free(self->queries.items[i].sql);
    free(self->notes.items);
    free(self->queries.items);
    *self = (vetting){0};
}

static void reject(vetting *self, vetted_note *note, const failure *why)
{
    if (note->problem)
        return;
    note->problem = failure_copy(why);
    self->problems++;
}

static vetted_note *add_note(vetting *self, note_list list, size_t number, const json_t *item)
{
    vetted_note *added = LIST_ADD(&self->notes);
    *added = (vetted_note){.list = list, .number = number, .item = json_deep_copy(item)};
    return added;
}

void vetting_add(vetting *self, const source_catalog *catalog, note_list list, size_t number,
                 const json_t *item)
{
    vetted_note *added = add_note(self, list, number, item);
    AUTO_TEXTS text_list queries = {0};
    failure why;
    if (!fit_note(catalog, list, added->item, &queries, &why)) {
        reject(self, added, &why);
        return;
    }
    for (size_t i = 0; i < queries.count; i++)
        *LIST_ADD(&self->queries) =
            (vetted_query){self->notes.count - 1, text_copy(queries.items[i])};
}

void vetting_add_record(vetting *self, const source_catalog *catalog, const char *source,
                        note_list list, size_t number, json_t *record)
{
    failure why;
    json_auto_t *item = note_from_record(list, record, &why);
    if (text_equal(field_text(item, "db_id"), source))
        json_object_del(item, "db_id");
    if (item)
        vetting_add(self, catalog, list, number, item);
    else
        reject(self, add_note(self, list, number, record), &why);
}

void vetting_add_all(vetting *self, const source_catalog *catalog, const source_notes *notes)
{
    for (note_list list = 0; list < NOTES_LISTS; list++) {
        size_t index;
        json_t *item;
        json_array_foreach (notes_items(notes, list), index, item)
            vetting_add(self, catalog, list, index + 1, item);
    }
}

static size_t batch_end(const vetting *self)
{
    size_t end = self->checked + NOTES_CHECK_QUERIES_MAX;
    return end < self->queries.count ? end : self->queries.count;
}

message *vetting_request(const vetting *self, const char *source)
{
    if (self->checked == self->queries.count)
        return NULL;
    json_t *queries = json_array();
    for (size_t i = self->checked; i < batch_end(self); i++)
        json_array_append_new(queries, json_string(self->queries.items[i].sql));
    message *request = message_with("notes.check", json_pack("{so}", "queries", queries));
    field_set_text(request->head, "name", source);
    return request;
}

static void reject_query(vetting *self, size_t index, const failure *why)
{
    vetted_note *note = &self->notes.items[self->queries.items[index].note];
    reject(self, note, why);
    note->only_sql_fails = true;
}

/* The place is one in the query around an expression, which its author never saw. */
static void drop_place(failure *why)
{
    const char *start = strstr(why->message, " (line ");
    const char *end = start ? strchr(start, ')') : NULL;
    if (end)
        failure_reword(why, why->kind, "%.*s%s", (int)(start - why->message), why->message,
                       end + 1);
}

bool vetting_hear(vetting *self, const message *reply, failure *why)
{
    if (!reply_accepted(reply, why))
        return false;
    size_t refused = (size_t)field_integer(reply->head, "refused", NOTES_CHECK_QUERIES_MAX);
    if (refused >= batch_end(self) - self->checked) {
        self->checked = batch_end(self);
        return true;
    }
    failure reason;
    failure_from_json(&reason, field(reply->head, "reason"));
    reason.has_offset = false; /* it may be an offset in the query around an expression */
    size_t index = self->checked + refused;
    if (self->notes.items[self->queries.items[index].note].list != NOTES_EXAMPLES)
        drop_place(&reason);
    reject_query(self, index, &reason);
    self->checked += refused + 1;
    return true;
}

void vetting_give_up(vetting *self, const failure *why)
{
    for (; self->checked < self->queries.count; self->checked++)
        reject_query(self, self->checked, why);
}

json_t *vetted_note_to_json(const vetted_note *self)
{
    AUTO_FREE char *label = note_label(self->list, self->item);
    json_t *listed = json_object();
    field_set_text(listed, "kind", note_list_name(self->list));
    field_set_integer(listed, "number", (int64_t)self->number);
    field_set_text(listed, "id", note_id_of(self->list, self->item).text);
    field_set_text(listed, "note", label);
    field_set_text(listed, "reason", self->problem->message);
    return listed;
}
