#include "eval/engine/outcome.h"
#include "client/cli/invocation.h"
#include "common/json.h"
#include "common/text.h"
#include "eval/metrics/row_set.h"
#include <string.h>

enum { PREVIEW_ROWS = 5, PREVIEW_CELL_BYTES = 120 };

json_t *outcome_query(const json_t *from)
{
    json_t *outcome = json_object();
    fields_copy(outcome, from, NAMES("sql", "plan"));
    return outcome;
}

json_t *outcome_planned(const json_t *run)
{
    json_t *outcome = json_object();
    const json_t *blocks = field(field(run, "plan"), "blocks");
    AUTO_BUFFER buffer text = {0};
    for (size_t index = 0; index < json_array_size(blocks); index++) {
        const json_t *block = json_array_get(blocks, index);
        buffer_printf(&text, "%s%s", index > 0 ? "\n\n" : "",
                      field_text_or(block, "sql", field_text_or(block, "code", "")));
    }
    field_set_text(outcome, "sql", buffer_text(&text));
    if (json_array_size(blocks) > 1 || field(json_array_get(blocks, 0), "code"))
        field_set(outcome, "plan", field(run, "plan"));
    return outcome;
}

static json_t *preview_cell(cell value)
{
    json_auto_t *whole = cell_to_json(value);
    if (json_string_length(whole) <= PREVIEW_CELL_BYTES)
        return json_incref(whole);
    const char *text = json_string_value(whole);
    int size = PREVIEW_CELL_BYTES;
    while (!text_is_utf8(text, (size_t)size))
        size--;
    return json_sprintf("%.*s…", size, text);
}

static json_t *preview(const table *rows)
{
    json_t *shown = json_array();
    for (size_t row = 0; row < table_row_count(rows) && row < PREVIEW_ROWS; row++) {
        json_t *cells = json_array();
        for (size_t column = 0; column < table_column_count(rows); column++)
            json_array_append_new(cells, preview_cell(table_cell(rows, row, column)));
        json_array_append_new(shown, cells);
    }
    return shown;
}

/* An error that sums up several attempts has no cause of its own. */
static void take_cause_from_steps(const json_t *run, failure *why)
{
    const json_t *steps = field(run, "steps");
    for (size_t index = 0; why->cause == CAUSE_NONE && index < json_array_size(steps); index++) {
        failure of_step;
        failure_from_json(&of_step, field(json_array_get(steps, index), "error"));
        failure_explain(why, of_step.cause, of_step.name);
    }
}

static table *open_answer(const message *reply, failure *why)
{
    const json_t *run = field(reply->head, "run");
    const json_t *error = field(run ? run : reply->head, "error");
    if (field(run, "answer") && message_part(reply, 0))
        return table_open(message_part(reply, 0), why);
    if (error) {
        failure_from_json(why, error);
        take_cause_from_steps(run, why);
    } else {
        fail(why, KIND_EXECUTION_FAILED, "the run gave no answer");
    }
    return NULL;
}

void outcome_record(json_t *outcome, const message *reply)
{
    failure why;
    AUTO_TABLE table *rows = open_answer(reply, &why);
    if (!rows) {
        json_object_set_new(outcome, "error", failure_to_json(&why));
        return;
    }
    const json_t *answer = field(field(reply->head, "run"), "answer");
    field_set(outcome, "columns", field(answer, "columns"));
    field_set_integer(outcome, "row_count", (int64_t)table_row_count(rows));
    field_set_flag(outcome, "truncated", table_truncated(rows) || field_flag(answer, "truncated"));
    json_object_set_new(outcome, "preview", preview(rows));
    digest of_rows = row_set_digest(rows);
    field_set_text(outcome, "digest", of_rows.hex);
}

const char *outcome_digest(const json_t *outcome)
{
    return field_flag(outcome, "truncated") ? NULL : field_text(outcome, "digest");
}
