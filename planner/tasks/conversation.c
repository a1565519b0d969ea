#include "planner/tasks/conversation.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/cards.h"
#include "planner/excerpt.h"
#include "planner/prompt.h"
#include "planner/provider/listing.h"
#include "planner/provider/models.h"
#include "planner/tasks/asker.h"
#include "planner/tasks/findings.h"
#include "planner/tasks/history.h"
#include "planner/tasks/repair.h"
#include "sql/mend/advice.h"

static bool is_compact(const conversation *self)
{
    return self->options->style == OPTION_COMPACT && !self->across;
}

static python_form python_form_of(const conversation *self)
{
    return is_compact(self) || self->across ? PYTHON_IN_FENCE : PYTHON_IN_JSON;
}

/* Text beside the question that tells which tables it needs. It never leaves the planner. */
static char *gather_clues(const task_input *input)
{
    buffer clues = {0};
    buffer_append_text(&clues, or_empty(input->evidence));
    plan_append_code(&clues, input->failed_plan);
    history_append_clues(&clues, input);
    return buffer_take(&clues);
}

static void add_rendered(json_t *values, const char *name, const char *prompt)
{
    AUTO_FREE char *text = prompt_render(prompt, values);
    field_set_text(values, name, text);
}

static void add_question(conversation *self, const char *earlier_questions)
{
    const task_input *input = &self->asker->input;
    json_t *values = self->context.values;
    field_set_text(values, "question", input->question);
    field_set_text(values, "evidence", input->evidence);
    AUTO_FREE char *all_asked = text_format("%s\n%s", input->question, earlier_questions);
    field_set_flag(values, "mentions_now", is_compact(self) && needs_todays_date(all_asked));
    AUTO_FREE char *asker = asker_describe(input->asker, all_asked);
    field_set_text(values, "asker", asker);
}

/* The lesson follows the question, so that the prompt starts alike with and without it. */
static void add_python_lesson(conversation *self)
{
    AUTO_BUFFER buffer names = {0};
    for (size_t i = 0; i < self->context.tables.count; i++)
        card_append_outline(&names, &self->database->tables[self->context.tables.items[i]]);
    const task_input *input = &self->asker->input;
    python_need last = PYTHON_UNNEEDED;
    for (size_t i = 0; i < input->history.count; i++) {
        const char *earlier = input->history.items[i].question;
        last = python_need_of(earlier ? earlier : "", last, buffer_text(&names));
    }
    self->need = python_need_of(input->question, last, buffer_text(&names));
    json_t *values = self->context.values;
    field_set_flag(values, "plots", self->need == PYTHON_FOR_PLOT);
    field_set_flag(values, "computes", self->need == PYTHON_FOR_STATISTICS);
    if (self->need != PYTHON_UNNEEDED)
        self->python_lesson = prompt_render("compact-python", values);
    field_set_text(values, "python_lesson", self->python_lesson);
}

static void add_instructions(conversation *self)
{
    const task_input *input = &self->asker->input;
    const request_options *options = self->options;
    const dialect *language = self->asker->language;
    json_t *values = self->context.values;
    field_set_text(values, "dialect", language->title);
    field_set_text(values, "fence", language->fence);
    field_set_text(values, "database", input->source->name);
    bool allows_python = options->python && input->limits.python_blocks > 0;
    field_set_flag(values, "python", allows_python && !is_compact(self));
    if (self->across)
        return;
    if (allows_python && is_compact(self))
        add_python_lesson(self);
    self->is_structured = !is_compact(self) && options->structured && models_are_structured();
    field_set_flag(values, "structured", self->is_structured);
    /* A worked exchange stands in for a reply's schema. It is in SQL, and shows no reasoning. */
    bool is_direct = options->style == OPTION_CARDS || options->style == OPTION_MSCHEMA;
    self->is_demonstrated = !self->is_structured && is_direct && language->is_sql;
    field_set_flag(values, "undemonstrated", !self->is_demonstrated);
    add_rendered(values, "format", self->is_structured ? "format-json" : "format-text");
    field_set_flag(values, "statistics", !is_compact(self) || needs_statistics(input->question));
    AUTO_FREE char *hints_prompt = text_format("dialect-%s", language->name);
    add_rendered(values, "dialect_hints", hints_prompt);
}

/* NULL when what failed was no query. */
static const char *failed_query(const job *asker)
{
    const written_plan *plan = asker->input.failed_plan;
    for (size_t i = 0; plan && i < plan->blocks.count; i++)
        if (text_equal(plan->blocks.items[i].id, asker->input.repair->block))
            return plan->blocks.items[i].sql;
    return plan_lone_query(plan);
}

/* Shown its own query with a wrong name in it, a small model writes that query again. So it is
 * asked afresh, and told where the name is. */
static void add_whereabouts(conversation *self)
{
    const repair_brief *repair = self->asker->input.repair;
    if (!repair || !repair->error)
        return;
    AUTO_BUFFER buffer sentence = {0};
    sql_advice_append(&sentence, failed_query(self->asker), &self->database->catalog,
                      repair->error);
    self->whereabouts = text_copy(sentence.data);
    field_set_text(self->context.values, "whereabouts", self->whereabouts);
}

static void add_history(conversation *self)
{
    AUTO_BUFFER buffer text = {0};
    history_append(&text, self->asker, self->context.cards, python_form_of(self));
    field_set_text(self->context.values, "history", buffer_text(&text));
}

static conversation begin(job *asker, schema *database, const schema_set *across,
                          const request_options *options, context_breadth breadth,
                          const text_list *wanted_tables)
{
    listing_learn_for_plans();
    AUTO_FREE char *clues = gather_clues(&asker->input);
    AUTO_BUFFER buffer earlier_questions = {0};
    history_append_questions(&earlier_questions, &asker->input);
    context_request request = {
        .earlier_questions = buffer_text(&earlier_questions),
        .clues = clues,
        .wanted_tables = wanted_tables,
        .breadth = breadth,
        .options = options,
    };
    conversation self = {
        .asker = asker,
        .database = database,
        .options = options,
        .breadth = breadth,
        .across = across,
        .context = across ? across_context(asker, across, &request)
                          : context_build(asker, database, &request),
    };
    add_question(&self, request.earlier_questions);
    if (is_compact(&self))
        add_whereabouts(&self);
    add_instructions(&self);
    add_history(&self);
    return self;
}

conversation conversation_begin(job *asker, schema *database, const request_options *options,
                                context_breadth breadth)
{
    return begin(asker, database, NULL, options, breadth, NULL);
}

conversation conversation_begin_across(job *asker, const schema_set *all,
                                       const request_options *options, context_breadth breadth)
{
    return begin(asker, all->items[0], all, options, breadth, NULL);
}

void conversation_reopen(conversation *self, context_breadth breadth,
                         const text_list *wanted_tables)
{
    conversation next =
        begin(self->asker, self->database, self->across, self->options, breadth, wanted_tables);
    conversation_release(self);
    *self = next;
}

void conversation_release(conversation *self)
{
    context_release(&self->context);
    free(self->python_lesson);
    free(self->whereabouts);
    *self = (conversation){0};
}

void conversation_set_skeleton(conversation *self, const char *skeleton)
{
    field_set_text(self->context.values, "skeleton", skeleton);
}

static void add_request(json_t *messages, const conversation *self, const char *prompt,
                        wanted_reply wanted)
{
    AUTO_FREE char *rendered = prompt_render(prompt, self->context.values);
    AUTO_BUFFER buffer request = {0};
    buffer_append_text(&request, rendered);
    if (self->whereabouts)
        buffer_printf(&request, "\nNote: %s", self->whereabouts);
    if (self->python_lesson && wanted == WANTS_PLAN)
        buffer_printf(&request, "\n\n%s", self->python_lesson);
    messages_add(messages, "user", buffer_text(&request));
}

static void add_system_message(json_t *messages, const conversation *self, wanted_reply wanted)
{
    const json_t *values = self->context.values;
    AUTO_FREE char *instructions =
        prompt_render(self->across ? "across" : style_option_names[self->options->style], values);
    if (wanted != WANTS_PLAN || !probes_are_offered(self->asker, self->options)) {
        messages_add(messages, "system", instructions);
        return;
    }
    AUTO_FREE char *offer = prompt_render("probe-offer", values);
    AUTO_FREE char *both = text_format("%s\n\n%s", instructions, offer);
    messages_add(messages, "system", both);
}

json_t *conversation_messages(conversation *self, wanted_reply wanted)
{
    json_t *values = self->context.values;
    field_set_flag(values, "wants_skeleton", wanted == WANTS_SKELETON);
    json_t *messages = json_array();
    add_system_message(messages, self, wanted);
    if (self->is_demonstrated)
        messages_add_dialogue(messages, "demonstration", values);
    add_request(messages, self, "question", wanted);
    if (wanted == WANTS_PLAN)
        findings_add_messages(messages, self->asker, self->context.cards);
    if (!self->asker->input.repair || self->whereabouts)
        return messages;

    AUTO_BUFFER buffer attempt = {0};
    repair_append_attempt(&attempt, self->asker, python_form_of(self));
    messages_add(messages, "assistant", attempt.size > 0 ? attempt.data : "(nothing)");
    repair_add_problem(values, self->asker, self->context.cards);
    add_request(messages, self, "repair", wanted);
    return messages;
}
