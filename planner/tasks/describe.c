/* The task `describe`: a model drafts the descriptions that a schema lacks. */
#include "common/json.h"
#include "planner/context/cards.h"
#include "planner/excerpt.h"
#include "planner/prompt.h"
#include "planner/provider/chat.h"
#include "planner/reply/find_json.h"
#include "planner/reply/reply.h"
#include "planner/tasks/tasks.h"

enum { DESCRIPTION_MAX_BYTES = 400, COLUMNS_MAX = 60 };

static bool lacks_description(const schema_table *table)
{
    /* A table that has been described once is left alone, even if the model skipped a column. */
    if (table->is_described && table->remark[0])
        return false;
    for (size_t i = 0; i < table->entry->columns.count; i++)
        if (!table->column_remarks[i][0])
            return true;
    return !table->remark[0];
}

static void set_drafted(json_t *object, const char *name, const char *text)
{
    AUTO_BUFFER buffer line = {0};
    excerpt_append_line(&line, text, DESCRIPTION_MAX_BYTES);
    if (line.size > 0)
        field_set_text(object, name, line.data);
}

/* Keeps only what is missing, and only for columns that exist. */
static void add_draft(json_t *descriptions, const schema_table *table, const json_t *draft)
{
    json_auto_t *kept = json_object();
    if (!table->remark[0])
        set_drafted(kept, "text",
                    field_text_or(draft, "text", field_text_or(draft, "description", "")));
    json_auto_t *kept_columns = json_object();
    for (size_t i = 0; i < table->entry->columns.count; i++) {
        const char *name = table->entry->columns.items[i].name;
        if (!table->column_remarks[i][0])
            set_drafted(kept_columns, name, field_text_or(field(draft, "columns"), name, ""));
    }
    if (json_object_size(kept) == 0 && json_object_size(kept_columns) == 0)
        return;
    field_set(kept, "columns", kept_columns);
    field_set(descriptions, table->entry->name, kept);
}

/* False when the model cannot be asked. A reply that is of no use only sets the job's `why`. */
static bool describe_table(job *self, const schema *database, const schema_table *table,
                           json_t *descriptions)
{
    AUTO_BUFFER buffer card = {0};
    card_format format = {
        .samples = true, .hints = true, .columns_max = COLUMNS_MAX, .question = ""};
    card_append(&card, database, table, &format);
    json_auto_t *messages = json_array();
    messages_add_prompt(messages, "system", "describe", NULL);
    messages_add(messages, "user", buffer_text(&card));
    chat question = {
        .stage = "describe", .first = model_for_candidate(0), .request.messages = messages};
    AUTO_OUTCOME chat_outcome outcome = {0};
    if (!chat_ask(self, &question, &outcome))
        return false;

    static const char *const keys[] = {"text", "description", "columns", NULL};
    json_auto_t *draft = NULL;
    find_json(reply_after_reasoning(buffer_text(&outcome.reply.text)), keys, &draft, &self->why);
    add_draft(descriptions, table, draft);
    fail(&self->why, KIND_PROVIDER_ERROR, "The model's reply held no description of %s.",
         table->entry->name);
    return true;
}

bool describe_task(job *self, json_t *result)
{
    if (!models_usable(&self->why))
        return false;
    AUTO_SCHEMA schema *database = schema_borrow(self);
    if (!database)
        return false;
    json_auto_t *descriptions = json_object();
    int64_t asked = 0;
    for (size_t i = 0; i < database->table_count && asked < self->input.tables_max; i++) {
        if (!lacks_description(&database->tables[i]))
            continue;
        asked++;
        if (!describe_table(self, database, &database->tables[i], descriptions))
            break;
    }
    /* What was drafted before a failure has been paid for, so it is returned. */
    field_set(result, "descriptions", descriptions);
    return asked == 0 || json_object_size(descriptions) > 0;
}
