#include "eval/data/row.h"
#include "common/json.h"

#define WRITTEN .when_default = DEFAULT_WRITTEN

static const shape_rules as_stored = {.lenient = true};

static const shape_field checks_fields[] = {
    {"required_tables", AS_TEXTS(row_checks, required_tables)},
    {"forbidden_tables", AS_TEXTS(row_checks, forbidden_tables)},
    {"required_columns", AS_TEXTS(row_checks, required_columns)},
    {"forbidden_columns", AS_TEXTS(row_checks, forbidden_columns)},
};
const shape row_checks_shape = {SHAPE_OF(row_checks, checks_fields),
                                KEEPS_ORIGINAL(row_checks, recorded)};

static const shape_field token_fields[] = {
    {"input_tokens", AS_INTEGER(token_counts, input_tokens)},
    {"output_tokens", AS_INTEGER(token_counts, output_tokens)},
};
static const shape tokens_shape = {SHAPE_OF(token_counts, token_fields)};

static const shape_field work_fields[] = {
    {"models", AS_TEXTS(model_work, models)},
    {"confidence", AS_NUMBER(model_work, confidence), .fallback = -1},
    {"tables", AS_TEXTS(model_work, tables)},
    {"usage", AS_OPTIONAL(model_work, usage, tokens_shape)},
    {"cached", AS_FLAG(model_work, cached)},
    {"ms", AS_INTEGER(model_work, ms)},
};
static const shape work_shape = {SHAPE_OF(model_work, work_fields),
                                 KEEPS_ORIGINAL(model_work, recorded)};

/* In a report's order. */
static const shape_field row_fields[] = {
    {"id", AS_TEXT(eval_row, id)},
    {"position", AS_INTEGER(eval_row, position), .fallback = -1},
    {"db", AS_TEXT(eval_row, db)},
    {"question", AS_TEXT(eval_row, question)},
    {"evidence", AS_TEXT(eval_row, evidence)},
    {"difficulty", AS_TEXT(eval_row, difficulty)},
    {"gold", AS_STRUCT(eval_row, gold, query_outcome_shape)},
    {"checks", AS_OPTIONAL(eval_row, checks, row_checks_shape)},
    {"key", AS_TEXT(eval_row, key)},
    {"prediction", AS_STRUCT(eval_row, prediction, query_outcome_shape)},
    {"work", AS_OPTIONAL(eval_row, work, work_shape)},
    {"correct", AS_FLAG(eval_row, correct), WRITTEN},
    {"category", AS_TEXT(eval_row, category), WRITTEN},
    {"failed_checks", AS_TEXTS(eval_row, failed_checks), WRITTEN},
    {"recalled", AS_FLAG(eval_row, recalled), WRITTEN},
};
static const shape row_shape = {SHAPE_OF(eval_row, row_fields)};

bool work_lists_tables(const model_work *self)
{
    return self && field(self->recorded, "tables");
}

void row_set_work(eval_row *self, const json_t *record)
{
    if (self->work)
        shape_release(&work_shape, self->work);
    else
        self->work = NEW(model_work);
    shape_decode(&work_shape, record, self->work, as_stored, NULL);
}

json_t *row_to_json(const eval_row *self)
{
    json_t *object = self->recorded ? json_copy(self->recorded) : json_object();
    shape_add_to_json(&row_shape, self, object);
    json_object_set_new(object, "gold", outcome_to_json(&self->gold));
    json_object_set_new(object, "prediction", outcome_to_json(&self->prediction));
    if (!self->checks)
        json_object_del(object, "failed_checks");
    if (!self->recall_is_known)
        json_object_del(object, "recalled");
    return object;
}

static bool decode_row(json_t *from, eval_row *out)
{
    shape_decode(&row_shape, from, out, as_stored, NULL);
    out->recorded = json_incref(from);
    out->recall_is_known = field(from, "recalled") != NULL;
    return out->key && out->id && out->db && out->question && out->gold.sql &&
           out->prediction.sql && json_is_boolean(field(from, "correct"));
}

bool row_store_decode(const json_t *rows, row_store *out)
{
    *out = (row_store){0};
    for (size_t index = 0; index < json_array_size(rows); index++)
        if (!decode_row(json_array_get(rows, index), LIST_ADD(out)))
            return false;
    return out->count > 0;
}

void row_store_release(row_store *self)
{
    for (size_t index = 0; index < self->count; index++) {
        shape_release(&row_shape, &self->items[index]);
        json_decref(self->items[index].recorded);
    }
    free(self->items);
    *self = (row_store){0};
}

row_list row_store_list(const row_store *self)
{
    row_list all = {0};
    for (size_t index = 0; index < self->count; index++)
        row_list_add(&all, &self->items[index]);
    return all;
}

void row_list_add(row_list *self, eval_row *row)
{
    self->items = (eval_row **)list_grow((void *)self->items, self->count, sizeof(eval_row *));
    self->items[self->count++] = row;
}

void row_list_release(row_list *self)
{
    free((void *)self->items);
    *self = (row_list){0};
}
