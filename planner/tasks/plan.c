/* The tasks `plan` and `context`, which is a plan's prompt without the call. */
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include "planner/prompt.h"
#include "planner/provider/chat.h"
#include "planner/reply/reply.h"
#include "planner/tasks/conversation.h"
#include "planner/tasks/tasks.h"

enum { KEPT_REPLY_MAX_BYTES = 8000, SKELETON_MAX_BYTES = 1500 };

/* A blank line follows the fence that closes a query, and never the one that opens it. */
#define END_OF_FENCE "```\n\n"

static chat new_chat(const char *stage, const plan_options *options, json_t *messages)
{
    return (chat){
        .stage = stage,
        .first = model_for_candidate(options->model),
        .request = {.messages = messages,
                    .temperature = options->temperature,
                    .seed = options->seed,
                    .skips_thinking = options->style == STYLE_COMPACT},
    };
}

static bool draft_skeleton(job *self, const plan_options *options, json_t *values,
                           chat_outcome *outcome)
{
    field_set_flag(values, "wants_skeleton", true);
    json_auto_t *messages = conversation_messages(self, options, values);
    field_set_flag(values, "wants_skeleton", false);
    chat question = new_chat("skeleton", options, messages);
    if (!chat_ask(self, &question, outcome))
        return false;
    AUTO_BUFFER buffer skeleton = {0};
    if (outcome->reply.finish == FINISH_COMPLETE)
        excerpt_append(&skeleton, reply_after_reasoning(buffer_text(&outcome->reply.text)),
                       SKELETON_MAX_BYTES);
    field_set_text(values, "skeleton", buffer_text(&skeleton));
    return true;
}

static bool ask_for_plan(job *self, const plan_options *options, json_t *values,
                         context_breadth breadth, chat_outcome *outcome)
{
    if (options->skeleton && !field(self->fields, "repair") &&
        !draft_skeleton(self, options, values, outcome))
        return false;
    json_auto_t *messages = conversation_messages(self, options, values);
    chat question = new_chat(field(self->fields, "repair") ? "repair" : "plan", options, messages);
    if (field_flag(values, "structured"))
        question.request.schema = prompt_schema("format-json");
    AUTO_FREE char *grammar = NULL;
    if (options->style == STYLE_COMPACT) {
        question.request.grammar = grammar = prompt_render("compact-grammar", values);
        question.request.stop = field(values, "python_lesson") ? NULL : END_OF_FENCE;
    }
    bool answered = chat_ask(self, &question, outcome);
    field_set_text(outcome->stage, "style", style_name(options->style));
    field_set(outcome->stage, "tables", field(values, "tables"));
    field_set_flag(outcome->stage, "narrowed", breadth == BREADTH_NARROW);
    return answered;
}

/* For a model that did not say: the tables whose names follow FROM or JOIN, or start a query. */
static json_t *tables_named_in(const json_t *plan, const schema *database)
{
    json_auto_t *found = json_object();
    const json_t *blocks = field(plan, "blocks");
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        AUTO_FREE char *query = text_copy(field_text_or(json_array_get(blocks, i), "sql", ""));
        char *rest = NULL;
        const char *separators = " \t\r\n\"`[](),;|";
        bool expects_table = true;
        for (const char *word = strtok_r(query, separators, &rest); word;
             word = strtok_r(NULL, separators, &rest)) {
            const schema_table *table = expects_table ? schema_find_table(database, word) : NULL;
            if (table)
                field_set_flag(found, table->name, true);
            expects_table = strcasecmp(word, "from") == 0 || strcasecmp(word, "join") == 0;
        }
    }
    json_t *names = json_array();
    for (void *each = json_object_iter(found); each; each = json_object_iter_next(found, each))
        json_array_append_new(names, json_string(json_object_iter_key(each)));
    return names;
}

static bool check_reply(const chat_reply *reply, const json_t *values, failure *why)
{
    if (reply->finish != FINISH_COMPLETE)
        return fail(why, KIND_INVALID_PLAN,
                    "The model's reply was cut off by its token limit (ASKQ_LLM_MAX_TOKENS), so "
                    "none of it was run.");
    /* Python that nobody asked for can go unmentioned. This is the plot that the user wants. */
    if (field(values, "python_lesson") && reply_has_stray_python(buffer_text(&reply->text)))
        return fail(why, KIND_INVALID_PLAN,
                    "The Python must use the query's rows, which are already in df, and neither "
                    "load nor make up data.");
    return true;
}

static bool read_plan(job *self, const schema *database, const json_t *values,
                      const chat_outcome *outcome, json_t *result)
{
    const char *reply = buffer_text(&outcome->reply.text);
    if (!check_reply(&outcome->reply, values, &self->why) ||
        !reply_read_plan(reply, database->dialect, result, &self->why)) {
        AUTO_BUFFER buffer kept = {0};
        excerpt_append(&kept, reply, KEPT_REPLY_MAX_BYTES);
        field_set_text(result, "reply", buffer_text(&kept));
        return false;
    }
    if (!field(result, "tables_used"))
        json_object_set_new(result, "tables_used",
                            tables_named_in(field(result, "plan"), database));
    field_set(outcome->stage, "confidence", field(result, "confidence"));
    return true;
}

bool plan_task(job *self, json_t *result)
{
    plan_options options;
    if (!plan_options_read(&options, self->fields, &self->why) || !models_usable(&self->why))
        return false;
    AUTO_SCHEMA schema *database = schema_borrow(self);
    if (!database)
        return false;
    AUTO_OUTCOME chat_outcome outcome = {0};
    context_breadth breadth = conversation_needs_wider_schema(self) ? BREADTH_WIDE : BREADTH_USUAL;
    json_auto_t *values = conversation_values(self, database, &options, breadth);
    bool answered = ask_for_plan(self, &options, values, breadth, &outcome);
    if (!answered && outcome.fault == FAULT_OVERFLOW && options.retrieval != RETRIEVAL_NEVER) {
        json_decref(values);
        values = conversation_values(self, database, &options, BREADTH_NARROW);
        answered = ask_for_plan(self, &options, values, BREADTH_NARROW, &outcome);
    }
    return answered && read_plan(self, database, values, &outcome, result);
}

bool context_task(job *self, json_t *result)
{
    plan_options options;
    if (!plan_options_read(&options, self->fields, &self->why))
        return false;
    AUTO_SCHEMA schema *database = schema_borrow(self);
    if (!database)
        return false;
    json_auto_t *values = conversation_values(self, database, &options, BREADTH_USUAL);
    json_auto_t *messages = conversation_messages(self, &options, values);
    AUTO_FREE char *prompt = messages_to_text(messages);
    field_set(result, "tables", field(values, "tables"));
    field_set_text(result, "prompt", prompt);
    return true;
}
