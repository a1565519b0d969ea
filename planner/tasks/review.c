/* The tasks that look at an answer: `caption` and `critique`. */
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "planner/caption/reply.h"
#include "planner/caption/rule.h"
#include "planner/caption/sheet.h"
#include "planner/excerpt.h"
#include "planner/prompt.h"
#include "planner/provider/chat.h"
#include "planner/reply/reply.h"
#include "planner/tasks/tasks.h"
#include "proto/table_zone.h"

enum {
    CELL_MAX_BYTES = 80,
    PREVIEW_MAX_BYTES = 4000,
    PROBLEM_MAX_BYTES = 600,
    /* A small local model may ramble. A hosted one may need its whole cap to reason. */
    LOCAL_REPLY_MAX_TOKENS = 160,
};

/* As the person who reads the caption sees it. */
static table *open_answer(job *self)
{
    table *answer = table_open(task_part(self->task, 0), &self->why);
    table *local = answer ? table_in_zone(answer, self->input.source->options.timezone) : NULL;
    if (local)
        table_destroy(&answer);
    return local ? local : answer;
}

static void append_cell(buffer *out, size_t column, const char *text)
{
    buffer_append_text(out, column > 0 ? " | " : "");
    excerpt_append_line(out, text, CELL_MAX_BYTES);
}

static void append_rows(buffer *out, const table *answer)
{
    size_t columns = table_column_count(answer);
    columns = columns < COLUMNS_SHOWN ? columns : COLUMNS_SHOWN;
    for (size_t column = 0; column < columns; column++)
        append_cell(out, column, table_column_name(answer, column));
    size_t row = 0;
    for (; row < table_row_count(answer) && row < ROWS_SHOWN && out->size < PREVIEW_MAX_BYTES;
         row++) {
        buffer_append_char(out, '\n');
        for (size_t column = 0; column < columns; column++) {
            cell value = table_cell(answer, row, column);
            AUTO_BUFFER buffer text = {0};
            cell_append_text(&text, value);
            append_cell(out, column, value.kind == CELL_NULL ? "NULL" : buffer_text(&text));
        }
    }
    if (row == 0)
        buffer_append_text(out, "\n(no rows)");
    else if (row < table_row_count(answer) || table_truncated(answer))
        buffer_append_text(out, "\n(more rows follow)");
}

/* Without names, since a pivot turns cells into column names. */
static void append_shape(buffer *out, const table *answer)
{
    buffer_printf(out, "%zu rows, with columns of these types: ", table_row_count(answer));
    for (size_t column = 0; column < table_column_count(answer) && column < COLUMNS_SHOWN; column++)
        append_cell(out, column, column_type_name(table_column_type(answer, column)));
}

/* Asks with the prompts `name` and "answer". */
static bool ask_about(job *self, const char *name, model *reviewer, const table *answer,
                      json_t *values, chat_outcome *outcome)
{
    AUTO_BUFFER buffer shown = {0};
    if (self->privacy == PRIVACY_LEVEL_RESULTS)
        append_rows(&shown, answer);
    else
        append_shape(&shown, answer);
    field_set_text(values, "result", buffer_text(&shown));
    field_set_text(values, "question", self->input.question);

    json_auto_t *messages = json_array();
    messages_add_prompt(messages, "system", name, values);
    messages_add_prompt(messages, "user", "answer", values);
    chat question = {.stage = name, .first = reviewer, .request.messages = messages};
    if (reviewer->provider == provider_find("llamacpp"))
        question.request.max_tokens = LOCAL_REPLY_MAX_TOKENS;
    return chat_ask(self, &question, outcome);
}

/* A small model takes seconds over a caption, and often gets it wrong. */
static bool captions_are_by_rule(void)
{
    return models_are_local() && !setting_text("llm_caption_model");
}

static void write_by_rule(job *self, const table *answer, json_t *result)
{
    int64_t started_us = clock_monotonic_us();
    AUTO_FREE char *caption = caption_by_rule(answer, self->input.question);
    field_set_text(result, "caption", caption);
    field_set_flag(job_add_stage(self, "caption", started_us), "by_rule", true);
}

bool caption_task(job *self, json_t *result)
{
    if (self->privacy < PRIVACY_LEVEL_RESULTS)
        return true;
    AUTO_TABLE table *answer = open_answer(self);
    if (answer && captions_are_by_rule()) {
        write_by_rule(self, answer, result);
        return true;
    }
    json_auto_t *values = json_object();
    AUTO_OUTCOME chat_outcome outcome = {0};
    if (!answer || !models_usable(&self->why) ||
        !ask_about(self, "caption", model_for_captions(), answer, values, &outcome))
        return false;
    AUTO_FREE char *caption = NULL;
    if (outcome.reply.finish == FINISH_COMPLETE)
        caption =
            caption_from_reply(buffer_text(&outcome.reply.text), answer, self->input.question);
    field_set_flag(outcome.stage, "dropped", !caption);
    field_set_text(result, "caption", caption);
    return true;
}

bool critique_task(job *self, json_t *result)
{
    if (!self->input.plan)
        return fail(&self->why, KIND_INVALID_REQUEST, "The task \"critique\" needs a plan.");
    AUTO_BUFFER buffer plan = {0};
    plan_append_for_model(&plan, self->input.plan, self->language, PYTHON_IN_JSON);
    json_auto_t *values = json_object();
    field_set_text(values, "plan", buffer_text(&plan));
    AUTO_TABLE table *answer = open_answer(self);
    AUTO_OUTCOME chat_outcome outcome = {0};
    if (!answer || !models_usable(&self->why) ||
        !ask_about(self, "critique", model_for_candidate(0), answer, values, &outcome))
        return false;

    /* Anything but a clear objection lets the answer stand. */
    static const char label[] = "PROBLEM:";
    const char *verdict = reply_after_reasoning(buffer_text(&outcome.reply.text));
    verdict += strspn(verdict, "*");
    if (strncasecmp(verdict, label, strlen(label)) != 0)
        return true;
    AUTO_BUFFER buffer problem = {0};
    excerpt_append_line(&problem, verdict + strlen(label), PROBLEM_MAX_BYTES);
    if (problem.size > 0)
        field_set_text(result, "problem", problem.data);
    return true;
}
