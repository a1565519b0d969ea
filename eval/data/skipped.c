#include "eval/data/skipped.h"
#include "common/text.h"

static const char *const reason_names[] = {"missing_database", "gold_failed", "gold_truncated",
                                           NULL};

static const shape_field skipped_fields[] = {
    {"key", AS_TEXT(skipped_question, key), .required = true},
    {"id", AS_TEXT(skipped_question, id), .required = true},
    {"db", AS_TEXT(skipped_question, db), .required = true},
    {"question", AS_TEXT(skipped_question, question)},
    {"reason", AS_CHOICE(skipped_question, reason, reason_names), .required = true},
    {"message", AS_TEXT(skipped_question, message), .required = true},
};
static const shape skipped_shape = {SHAPE_OF(skipped_question, skipped_fields)};

void skip_list_add(skip_list *self, const eval_row *row, skip_reason reason,
                   const char *explanation)
{
    skipped_question borrowed = {row->key,      row->id, row->db,
                                 row->question, reason,  (char *)explanation};
    skip_list_add_copy(self, &borrowed);
}

void skip_list_add_copy(skip_list *self, const skipped_question *entry)
{
    shape_copy(&skipped_shape, LIST_ADD(self), entry);
}

bool skip_list_has(const skip_list *self, const char *key)
{
    for (size_t index = 0; index < self->count; index++)
        if (text_equal(self->items[index].key, key))
            return true;
    return false;
}

skip_list skip_list_decode(const json_t *entries)
{
    skip_list decoded = {0};
    for (size_t index = 0; index < json_array_size(entries); index++) {
        skipped_question entry;
        failure why;
        if (shape_decode(&skipped_shape, json_array_get(entries, index), &entry, (shape_rules){0},
                         &why))
            *LIST_ADD(&decoded) = entry;
    }
    return decoded;
}

json_t *skip_list_to_json(const skip_list *self)
{
    json_t *entries = json_array();
    for (size_t index = 0; index < self->count; index++)
        json_array_append_new(entries, shape_to_json(&skipped_shape, &self->items[index]));
    return entries;
}

void skip_list_release(skip_list *self)
{
    for (size_t index = 0; index < self->count; index++)
        shape_release(&skipped_shape, &self->items[index]);
    free(self->items);
    *self = (skip_list){0};
}
