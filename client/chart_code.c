#include "client/chart_code.h"
#include "client/figure.h"
#include "common/file.h"
#include "common/json.h"
#include "proto/table_zone.h"

enum { CHART_ROWS_MAX = 10000, PICTURED_TABLE_ROWS_MAX = 30, SCRIPT_MAX_BYTES = 1 << 16 };

/* The answer's chart if it has one, and else its first rows. */
static void add_drawn(json_t *drawn, const json_t *answer, const table *stored)
{
    AUTO_TABLE table *local = table_in_zone(stored, field_text(answer, "timezone"));
    const table *rows = local ? local : stored;
    AUTO_FIGURE figure drawing = figure_of(answer, rows, CHART_ROWS_MAX);
    bool is_chart = drawing.plan.kind != CHART_NONE;
    size_t limit = is_chart ? CHART_ROWS_MAX : PICTURED_TABLE_ROWS_MAX;
    if (is_chart)
        json_object_set_new(drawn, "figure", figure_to_json(&drawing));
    else
        json_object_set_new(drawn, "rows", table_rows_to_json(rows, limit));
    size_t count = table_row_count(rows);
    field_set_integer(drawn, "shown_count", (int64_t)(count < limit ? count : limit));
    fields_copy(drawn, answer,
                (const char *[]){"format", "columns", "row_count", "truncated", NULL});
}

/* chart.py, then a call with the answer as a string literal. */
bool chart_code_append(buffer *code, const json_t *run, const table *rows, const char *file_name,
                       failure *why)
{
    AUTO_FREE char *script = path_beside_program("../share/askq/client/chart.py");
    if (!file_read(script, SCRIPT_MAX_BYTES, code, why))
        return false;
    json_auto_t *answer = json_object();
    add_drawn(answer, field(run, "answer"), rows);
    field_set(answer, "title", field(run, "question"));
    field_set_text(answer, "file", file_name);
    AUTO_BUFFER buffer text = {0};
    json_append(&text, answer);
    buffer_append_text(code, "\ndraw(");
    json_append_string(code, text.data, text.size);
    buffer_append_text(code, ")\n");
    return true;
}
