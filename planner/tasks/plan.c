/* The tasks `plan` and `context`, which is a plan's prompt without the call. */
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include "planner/options.h"
#include "planner/prompt.h"
#include "planner/provider/chat.h"
#include "planner/reply/reply.h"
#include "planner/tasks/conversation.h"
#include "planner/tasks/findings.h"
#include "planner/tasks/repair.h"
#include "planner/tasks/tables_used.h"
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
                    .temperature = options->chosen.temperature,
                    .seed = options->seed,
                    .skips_thinking = options->chosen.style == OPTION_COMPACT},
    };
}

static bool draft_skeleton(conversation *talk, const plan_options *options, chat_outcome *outcome)
{
    json_auto_t *messages = conversation_messages(talk, WANTS_SKELETON);
    chat question = new_chat("skeleton", options, messages);
    if (!chat_ask(talk->asker, &question, outcome))
        return false;
    AUTO_BUFFER buffer skeleton = {0};
    if (outcome->reply.finish == FINISH_COMPLETE)
        excerpt_append(&skeleton, reply_after_reasoning(buffer_text(&outcome->reply.text)),
                       SKELETON_MAX_BYTES);
    conversation_set_skeleton(talk, buffer_text(&skeleton));
    return true;
}

static json_t *shown_tables_new(const conversation *talk)
{
    json_t *names = json_array();
    for (size_t i = 0; i < talk->context.tables.count; i++) {
        const char *name = talk->database->tables[talk->context.tables.items[i]].entry->name;
        json_array_append_new(names, json_text(name, strlen(name)));
    }
    return names;
}

static bool may_probe(const conversation *talk)
{
    return probes_are_offered(talk->asker, talk->options) && talk->asker->input.probes_left > 0;
}

static bool ask_for_plan(conversation *talk, const plan_options *options, chat_outcome *outcome)
{
    bool is_repair = talk->asker->input.repair != NULL;
    if (options->chosen.skeleton && !is_repair && !draft_skeleton(talk, options, outcome))
        return false;
    json_auto_t *messages = conversation_messages(talk, WANTS_PLAN);
    chat question = new_chat(is_repair ? "repair" : "plan", options, messages);
    json_auto_t *with_probes = talk->is_structured && may_probe(talk)
                                   ? probes_reply_schema(prompt_schema("format-json"))
                                   : NULL;
    if (talk->is_structured)
        question.request.schema = with_probes ? with_probes : prompt_schema("format-json");
    AUTO_FREE char *grammar = NULL;
    if (options->chosen.style == OPTION_COMPACT && !may_probe(talk) && !talk->across) {
        question.request.grammar = grammar = prompt_render("compact-grammar", talk->context.values);
        question.request.stop = talk->python_lesson ? NULL : END_OF_FENCE;
    }
    bool answered = chat_ask(talk->asker, &question, outcome);
    field_set_text(outcome->stage, "style", style_option_names[options->chosen.style]);
    json_object_set_new(outcome->stage, "tables", shown_tables_new(talk));
    field_set_flag(outcome->stage, "narrowed", talk->breadth == BREADTH_NARROW);
    return answered;
}

/* For a model that did not say. */
static void infer_tables_used(step_result *planned, const schema *database)
{
    written_plan plan;
    shape_decode(&written_plan_shape, planned->plan, &plan, (shape_rules){.lenient = true}, NULL);
    for (size_t i = 0; i < plan.blocks.count; i++)
        tables_used_add(&planned->tables_used, plan.blocks.items[i].sql, &database->catalog);
    shape_release(&written_plan_shape, &plan);
}

static bool check_reply(const chat_reply *reply, const conversation *talk, failure *why)
{
    if (reply->finish != FINISH_COMPLETE)
        return fail(why, KIND_INVALID_PLAN,
                    "The model's reply was cut off by its token limit (ASKQ_LLM_MAX_TOKENS), so "
                    "none of it was run.");
    /* Python that nobody asked for can go unmentioned. This is the plot that the user wants. */
    if (talk->python_lesson && reply_has_stray_python(buffer_text(&reply->text)))
        return fail(why, KIND_INVALID_PLAN,
                    "The Python must use the query's rows, which are already in df, and neither "
                    "load nor make up data.");
    /* The answer would be the query's raw rows, passed off as the outliers or the forecast. */
    if (talk->need == PYTHON_FOR_STATISTICS && reply_has_mute_python(buffer_text(&reply->text)))
        return fail(why, KIND_INVALID_PLAN, "The Python must assign its answer to result.");
    return true;
}

static bool check_probes(const conversation *talk, step_result *planned, failure *why)
{
    if (planned->probes.count == 0 || may_probe(talk))
        return true;
    text_list_release(&planned->probes);
    return fail(why, KIND_INVALID_PLAN,
                "No probes are left, so the reply must be a query or a plan.");
}

static bool read_reply(const conversation *talk, const char *reply, step_result *planned)
{
    return talk->across
               ? across_read_plan(talk->asker, talk->across, reply, planned)
               : reply_read_plan(reply, talk->database->dialect, planned, &talk->asker->why);
}

static bool read_plan(const conversation *talk, const chat_outcome *outcome, step_result *planned)
{
    failure *why = &talk->asker->why;
    const char *reply = buffer_text(&outcome->reply.text);
    if (!check_reply(&outcome->reply, talk, why) || !read_reply(talk, reply, planned) ||
        !check_probes(talk, planned, why)) {
        buffer kept = {0};
        excerpt_append(&kept, reply, KEPT_REPLY_MAX_BYTES);
        planned->reply = buffer_take(&kept);
        return false;
    }
    if (planned->probes.count > 0)
        return true;
    if (talk->python_lesson)
        repair_doubt_dropped_python(talk->asker, planned);
    if (planned->tables_used.count == 0 && !talk->across)
        infer_tables_used(planned, talk->database);
    json_object_set_new(outcome->stage, "confidence",
                        planned->confidence < 0 ? json_null() : json_real(planned->confidence));
    return true;
}

/* Asks for a plan and reads it. The caller destroys the result, which is NULL when no model
 * answered. Unless it has a plan, the job's `why` is set. */
static step_result *try_plan(conversation *talk, const plan_options *options)
{
    AUTO_OUTCOME chat_outcome outcome = {0};
    bool answered = ask_for_plan(talk, options, &outcome);
    if (!answered && outcome.fault == FAULT_OVERFLOW && options->chosen.retrieval != OPTION_NEVER) {
        conversation_reopen(talk, BREADTH_NARROW, NULL);
        answered = ask_for_plan(talk, options, &outcome);
    }
    if (!answered)
        return NULL;
    step_result *planned = step_result_decode(NULL);
    read_plan(talk, &outcome, planned);
    return planned;
}

static bool has_plan(const step_result *planned)
{
    return planned && planned->plan;
}

/* A model that saw part of a schema cannot know that the rest has no answer. */
static bool declined_unseen_tables(const conversation *talk, const step_result *planned)
{
    return planned && !has_plan(planned) && planned->probes.count == 0 &&
           failure_is(&talk->asker->why, KIND_UNANSWERABLE) &&
           (talk->context.tables.count < talk->database->table_count || talk->context.omits_others);
}

/* Whether the plan reads a table whose columns the model had to guess, or on which the owner has
 * said something that the model was not told. */
static bool reads_unseen_table(const conversation *talk, const step_result *planned)
{
    const prompt_context *seen = &talk->context;
    for (size_t i = 0; field(seen->values, "other_tables") && i < planned->tables_used.count; i++) {
        const schema_table *table =
            schema_find_table(talk->database, planned->tables_used.items[i]);
        if (!table)
            continue;
        size_t place = (size_t)(table - talk->database->tables);
        if (!table_list_has(&seen->tables, place) &&
            (!table_list_has(&seen->outlined, place) || schema_table_has_notes(table)))
            return true;
    }
    return false;
}

static json_t *warnings_new(const conversation *talk)
{
    json_t *warnings = json_array();
    if (talk->context.is_guess)
        json_array_append_new(
            warnings,
            notice_new("no_table_matched",
                       "nothing in the question matches a table, so the model chose from a list of "
                       "all %zu: use the schema's words, add them to the glossary, or set "
                       "ASKQ_EMBEDDING_MODEL",
                       talk->database->table_count));
    return warnings;
}

bool plan_task(job *self, json_t *result)
{
    plan_options options;
    if (!plan_options_read(&options, &self->input, &self->why) || !models_usable(&self->why))
        return false;
    AUTO_SCHEMA schema *database = schema_borrow(self);
    AUTO_SCHEMAS schema_set all = {0};
    if (!database || !across_borrow(self, &all))
        return false;
    context_breadth breadth =
        repair_needs_wider_schema(self->input.repair) ? BREADTH_WIDE : BREADTH_USUAL;
    AUTO_CONVERSATION conversation talk =
        all.count > 0 ? conversation_begin_across(self, &all, &options.chosen, breadth)
                      : conversation_begin(self, database, &options.chosen, breadth);
    json_auto_t *warnings = warnings_new(&talk);
    step_result *planned = try_plan(&talk, &options);
    if (declined_unseen_tables(&talk, planned)) {
        step_result_destroy(&planned);
        conversation_reopen(&talk, BREADTH_SURVEY, NULL);
        planned = try_plan(&talk, &options);
    }
    if (has_plan(planned) && reads_unseen_table(&talk, planned)) {
        conversation_reopen(&talk, BREADTH_USUAL, &planned->tables_used);
        step_result_destroy(&planned);
        planned = try_plan(&talk, &options);
    }
    if (!planned)
        return false;

    text_list_copy(&planned->definitions, &talk.context.definitions);
    planned->warnings = json_array_size(warnings) > 0 ? json_incref(warnings) : NULL;
    shape_add_to_json(&step_result_shape, planned, result);
    bool succeeded = has_plan(planned) || planned->probes.count > 0;
    step_result_destroy(&planned);
    return succeeded;
}

bool context_task(job *self, json_t *result)
{
    plan_options options;
    if (!plan_options_read(&options, &self->input, &self->why))
        return false;
    AUTO_SCHEMA schema *database = schema_borrow(self);
    if (!database)
        return false;
    self->input.probes_left = options.chosen.probes;
    AUTO_CONVERSATION conversation talk =
        conversation_begin(self, database, &options.chosen, BREADTH_USUAL);
    json_auto_t *messages = conversation_messages(&talk, WANTS_PLAN);
    AUTO_FREE char *prompt = messages_to_text(messages);
    json_object_set_new(result, "tables", shown_tables_new(&talk));
    field_set_text(result, "prompt", prompt);
    field_set_integer(result, "tokens", tokens_in_bytes(strlen(prompt)));
    AUTO_FREE char *context = prompt_render("context", talk.context.values);
    field_set_text(result, "context", context);
    json_t *definitions = json_array();
    for (size_t i = 0; i < talk.context.definitions.count; i++)
        json_array_append_new(definitions, json_string(talk.context.definitions.items[i]));
    json_object_set_new(result, "definitions", definitions);
    json_object_set_new(result, "warnings", warnings_new(&talk));
    return true;
}
