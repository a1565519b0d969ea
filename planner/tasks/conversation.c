#include "planner/tasks/conversation.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/cards.h"
#include "planner/context/needs.h"
#include "planner/context/whereabouts.h"
#include "planner/excerpt.h"
#include "planner/prompt.h"
#include "planner/provider/listing.h"
#include "planner/provider/models.h"

enum { QUESTION_MAX_BYTES = 2000, REPLY_MAX_BYTES = 3000, STDOUT_MAX_BYTES = 1000 };

static python_form python_form_of(const plan_options *options)
{
    return options->style == STYLE_COMPACT ? PYTHON_IN_FENCE : PYTHON_IN_JSON;
}

static void append_code(buffer *out, const json_t *plan)
{
    const json_t *blocks = field(plan, "blocks");
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        buffer_printf(out, "\n%s", field_text_or(block, "sql", field_text_or(block, "code", "")));
    }
}

/* An earlier plan may hold values from samples that this source no longer lets out, or that a
 * person typed. */
static void append_masked_plan(buffer *out, const json_t *plan, const dialect *language,
                               const char *known)
{
    const json_t *blocks = field(plan, "blocks");
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const char *query = field_text(json_array_get(blocks, i), "sql");
        if (!query)
            continue;
        buffer_printf(out, "```%s\n", language->fence);
        privacy_append_masked_query(out, query, known);
        buffer_append_text(out, "\n```\n");
    }
}

static void append_turn(buffer *out, const job *asker, const json_t *turn, python_form form,
                        buffer *known)
{
    const dialect *language = dialect_of(asker->source);
    const char *question = field_text_or(turn, "question", "");
    buffer_printf(known, "\n%s", question);
    buffer_append_text(out, question[0] ? "Earlier question: " : "Earlier query:");
    excerpt_append_line(out, question, QUESTION_MAX_BYTES);
    buffer_append_char(out, '\n');

    const json_t *error = field(turn, "error");
    if (asker->privacy == PRIVACY_SCHEMA) {
        append_masked_plan(out, field(turn, "plan"), language, buffer_text(known));
    } else if (field(turn, "plan")) {
        plan_append_for_model(out, field(turn, "plan"), language, form);
        buffer_append_char(out, '\n');
    }
    if (text_equal(field_text(error, "kind"), KIND_NEEDS_CLARIFICATION)) {
        buffer_append_text(out, "You asked: ");
        excerpt_append_line(out,
                            asker->privacy == PRIVACY_SCHEMA ? "what was meant."
                                                             : field_text_or(error, "message", ""),
                            QUESTION_MAX_BYTES);
        buffer_append_char(out, '\n');
    } else if (error) {
        buffer_append_text(out, "That gave no answer.\n");
    }
}

static void add_history(const job *asker, python_form form, json_t *values)
{
    const json_t *history = field(asker->fields, "history");
    if (json_array_size(history) == 0)
        return;
    AUTO_BUFFER buffer known = {0};
    buffer_printf(&known, "%s\n%s", field_text(values, "schema"), field_text(values, "question"));
    AUTO_BUFFER buffer text = {0};
    for (size_t i = 0; i < json_array_size(history); i++)
        append_turn(&text, asker, json_array_get(history, i), form, &known);
    field_set_text(values, "history", buffer_text(&text));
}

static char *gather_earlier_questions(const job *asker)
{
    buffer questions = {0};
    size_t index;
    json_t *turn;
    json_array_foreach (field(asker->fields, "history"), index, turn)
        buffer_printf(&questions, "%s\n", field_text_or(turn, "question", ""));
    return buffer_take(&questions);
}

/* Text beside the question that tells which tables it needs. It never leaves the planner. */
static char *gather_clues(const job *asker)
{
    buffer clues = {0};
    buffer_append_text(&clues, field_text_or(asker->fields, "evidence", ""));
    append_code(&clues, field(field(asker->fields, "repair"), "plan"));
    const json_t *history = field(asker->fields, "history");
    for (size_t place = json_array_size(history); place > 0; place--) {
        const json_t *turn = json_array_get(history, place - 1);
        buffer_printf(&clues, "\n%s", field_text_or(turn, "question", ""));
        append_code(&clues, field(turn, "plan"));
    }
    return buffer_take(&clues);
}

static void add_rendered(json_t *values, const char *name, const char *prompt)
{
    AUTO_FREE char *text = prompt_render(prompt, values);
    field_set_text(values, name, text);
}

/* The lesson follows the question, so that the prompt starts alike with and without it. */
static void add_python_lesson(const schema *database, json_t *values)
{
    AUTO_BUFFER buffer names = {0};
    const json_t *shown = field(values, "tables");
    for (size_t i = 0; i < json_array_size(shown); i++)
        card_append_outline(
            &names, schema_find_table(database, json_string_value(json_array_get(shown, i))));
    python_need need =
        python_need_of(field_text(values, "question"), buffer_text(&names), database->dialect);
    field_set_flag(values, "plots", need == PYTHON_FOR_PLOT);
    field_set_flag(values, "computes", need == PYTHON_FOR_STATISTICS);
    if (need != PYTHON_UNNEEDED)
        add_rendered(values, "python_lesson", "compact-python");
}

static void add_instructions(const job *asker, const schema *database, const plan_options *options,
                             json_t *values)
{
    const dialect *language = dialect_of(asker->source);
    field_set_text(values, "dialect", language->title);
    field_set_text(values, "fence", language->fence);
    field_set_text(values, "database", field_text(asker->source, "name"));
    bool is_compact = options->style == STYLE_COMPACT;
    bool allows_python =
        options->python && field_integer(field(asker->fields, "limits"), "python_blocks", 1) > 0;
    field_set_flag(values, "python", allows_python && !is_compact);
    if (allows_python && is_compact)
        add_python_lesson(database, values);
    bool is_structured = !is_compact && options->structured && models_are_structured();
    field_set_flag(values, "structured", is_structured);
    /* A worked exchange stands in for a reply's schema. It is in SQL, and shows no reasoning. */
    bool is_direct = options->style == STYLE_CARDS || options->style == STYLE_MSCHEMA;
    field_set_flag(values, "undemonstrated", is_structured || !is_direct || !language->is_sql);
    add_rendered(values, "format", is_structured ? "format-json" : "format-text");
    AUTO_FREE char *hints_prompt = text_format("dialect-%s", language->name);
    add_rendered(values, "dialect_hints", hints_prompt);
}

/* Shown its own query with a wrong name in it, a small model writes that query again. So it is
 * asked afresh, and told where the name is. */
static void add_whereabouts(const job *asker, const schema *database, json_t *values)
{
    const json_t *error = field(field(asker->fields, "repair"), "error");
    if (!error)
        return;
    failure failed;
    failure_from_json(&failed, error);
    AUTO_BUFFER buffer sentence = {0};
    whereabouts_append(&sentence, database, &failed);
    field_set_text(values, "whereabouts", sentence.data);
}

json_t *conversation_values(job *asker, schema *database, const plan_options *options,
                            context_breadth breadth)
{
    listing_learn_for_plans();
    AUTO_FREE char *clues = gather_clues(asker);
    AUTO_FREE char *earlier_questions = gather_earlier_questions(asker);
    context_request request = {
        .question = field_text_or(asker->fields, "question", ""),
        .earlier_questions = earlier_questions,
        .clues = clues,
        .breadth = breadth,
        .options = options,
    };
    json_t *values = context_build(asker, database, &request);
    field_set_text(values, "question", request.question);
    field_set_text(values, "evidence", field_text(asker->fields, "evidence"));
    AUTO_FREE char *all_asked = text_format("%s\n%s", request.question, earlier_questions);
    field_set_flag(values, "mentions_now",
                   options->style == STYLE_COMPACT && needs_todays_date(all_asked));
    if (options->style == STYLE_COMPACT)
        add_whereabouts(asker, database, values);
    add_instructions(asker, database, options, values);
    add_history(asker, python_form_of(options), values);
    return values;
}

bool conversation_needs_wider_schema(const job *asker)
{
    static const char *const phrases[] = {
        "no such table",  "no such column",      "does not exist",
        "unknown column", "unknown table",       "failed to resolve",
        "unknown index",  "missing FROM-clause", NULL,
    };
    const json_t *error = field(field(asker->fields, "repair"), "error");
    return contains_any(field_text_or(error, "message", ""), phrases);
}

static void add_problem(const job *asker, const json_t *repair, json_t *values)
{
    const char *cause = field_text_or(repair, "cause", "error");
    const json_t *error = field(repair, "error");
    AUTO_BUFFER buffer problem = {0};
    if (text_equal(cause, "empty")) {
        field_set_flag(values, "empty", true);
        return;
    }
    /* A critique is the model's own text, and until a plan executes no row has been read. */
    const char *stage = field_text(repair, "stage");
    if (text_equal(cause, "critique") || text_equal(stage, "plan") || text_equal(stage, "check")) {
        buffer_append_text(&problem, field_text_or(error, "message", ""));
    } else {
        AUTO_BUFFER buffer known = {0};
        buffer_append_text(&known, field_text(values, "schema"));
        append_code(&known, field(repair, "plan"));
        privacy_append_error(&problem, asker->privacy, error, buffer_text(&known));
    }
    field_set_text(values, text_equal(cause, "critique") ? "critique" : "error",
                   buffer_text(&problem));
    if (!plan_lone_query(field(repair, "plan")))
        field_set(values, "step", field(repair, "step"));

    AUTO_BUFFER buffer printed = {0};
    if (asker->privacy == PRIVACY_RESULTS)
        excerpt_append(&printed, field_text_or(repair, "stdout", ""), STDOUT_MAX_BYTES);
    field_set_text(values, "stdout", buffer_text(&printed));
}

static void add_request(json_t *messages, const char *prompt, const json_t *values)
{
    AUTO_FREE char *rendered = prompt_render(prompt, values);
    AUTO_BUFFER buffer request = {0};
    buffer_append_text(&request, rendered);
    if (field(values, "whereabouts"))
        buffer_printf(&request, "\nNote: %s", field_text(values, "whereabouts"));
    if (field(values, "python_lesson") && !field_flag(values, "wants_skeleton"))
        buffer_printf(&request, "\n\n%s", field_text(values, "python_lesson"));
    messages_add(messages, "user", buffer_text(&request));
}

json_t *conversation_messages(const job *asker, const plan_options *options, json_t *values)
{
    json_t *messages = json_array();
    messages_add_prompt(messages, "system", style_name(options->style), values);
    if (!field_flag(values, "undemonstrated"))
        messages_add_dialogue(messages, "demonstration", values);
    add_request(messages, "question", values);
    const json_t *repair = field(asker->fields, "repair");
    if (!repair || field(values, "whereabouts"))
        return messages;

    AUTO_BUFFER buffer attempt = {0};
    if (field(repair, "plan"))
        plan_append_for_model(&attempt, field(repair, "plan"), dialect_of(asker->source),
                              python_form_of(options));
    else
        excerpt_append(&attempt, skip_space(field_text_or(repair, "reply", "")), REPLY_MAX_BYTES);
    messages_add(messages, "assistant", attempt.size > 0 ? attempt.data : "(nothing)");
    add_problem(asker, repair, values);
    add_request(messages, "repair", values);
    return messages;
}
