#include "eval/engine/replies.h"
#include "client/console/usage.h"
#include "common/json.h"
#include "common/text.h"
#include "eval/metrics/row_set.h"
#include <math.h>
#include <string.h>
#include <time.h>

enum { PREVIEW_ROWS = 5, PREVIEW_CELL_BYTES = 120 };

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

bool reply_has_error(const message *reply, failure *why)
{
    const json_t *run = field(reply->head, "run");
    const json_t *error = field(run ? run : reply->head, "error");
    if (error)
        failure_from_json(why, error);
    return error != NULL;
}

static table *open_answer(const message *reply, failure *why)
{
    const json_t *run = field(reply->head, "run");
    if (field(run, "answer") && message_part(reply, 0))
        return table_open(message_part(reply, 0), why);
    if (reply_has_error(reply, why))
        take_cause_from_steps(run, why);
    else
        fail(why, KIND_EXECUTION_FAILED, "the run gave no answer");
    return NULL;
}

void reply_record_result(const message *reply, query_outcome *outcome)
{
    failure why;
    AUTO_TABLE table *rows = open_answer(reply, &why);
    if (!rows) {
        outcome->error = failure_copy(&why);
        return;
    }
    const json_t *answer = field(field(reply->head, "run"), "answer");
    digest of_rows = row_set_digest(rows);
    outcome->columns = json_incref(field(answer, "columns"));
    outcome->row_count = (int64_t)table_row_count(rows);
    outcome->truncated = table_truncated(rows) || field_flag(answer, "truncated");
    outcome->preview = preview(rows);
    outcome->digest = text_copy(of_rows.hex);
}

/* A plan that failed its check is reported too, so this cannot use plan_decode. */
static query_outcome outcome_planned(json_t *plan)
{
    const json_t *blocks = field(plan, "blocks");
    AUTO_BUFFER buffer text = {0};
    for (size_t index = 0; index < json_array_size(blocks); index++) {
        const json_t *block = json_array_get(blocks, index);
        buffer_printf(&text, "%s%s", index > 0 ? "\n\n" : "",
                      field_text_or(block, "sql", field_text_or(block, "code", "")));
    }
    bool needs_plan = json_array_size(blocks) > 1 || field(json_array_get(blocks, 0), "code");
    return (query_outcome){.sql = text_copy(buffer_text(&text)),
                           .plan = needs_plan ? json_incref(plan) : NULL};
}

static double epoch_ms(const json_t *run, const char *name)
{
    struct tm parts = {0};
    const char *seconds = strptime(field_text_or(run, name, ""), "%Y-%m-%dT%H:%M:", &parts);
    return seconds ? 1000 * ((double)timegm(&parts) + strtod(seconds, NULL)) : 0;
}

/* Schema recall is about the first prompt: a repair may be shown more. */
static void read_trace(json_t *work, const json_t *trace)
{
    json_t *models = json_array();
    AUTO_TEXTS text_list seen = {0};
    size_t index;
    json_t *stage;
    json_array_foreach (trace, index, stage) {
        if (!text_in(field_text_or(stage, "stage", ""), NAMES("plan", "repair")))
            continue;
        if (!field(work, "tables"))
            fields_copy(work, stage, NAMES("tables"));
        if (field_flag(stage, "cache_hit"))
            field_set_flag(work, "cached", true);
        const char *model = field_text(stage, "model");
        if (model && !text_list_has(&seen, model)) {
            text_list_add(&seen, model);
            json_array_append(models, field(stage, "model"));
        }
    }
    json_object_set_new(work, "models", models);
}

static json_t *work_of(const json_t *run)
{
    json_t *work = json_object();
    field_set(work, "run", field(run, "id"));
    field_set(work, "confidence", field(field(run, "answer"), "confidence"));
    fields_copy(work, run, NAMES("usage"));
    field_set_integer(work, "ms",
                      llround(epoch_ms(run, "finished_at") - epoch_ms(run, "created_at")));
    read_trace(work, field(run, "trace"));
    return work;
}

void reply_record_prediction(const message *reply, eval_row *row)
{
    const json_t *run = field(reply->head, "run");
    row->prediction = outcome_planned(field(run, "plan"));
    reply_record_result(reply, &row->prediction);
    json_auto_t *work = work_of(run);
    row_set_work(row, work);
}
