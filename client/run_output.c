#include "client/run_output.h"
#include "common/json.h"
#include "common/memory.h"
#include <string.h>

json_t *run_to_json(const message *reply, failure *why)
{
    json_t *run = field(reply->head, "run");
    if (!json_is_object(run)) {
        fail(why, KIND_INVALID_REQUEST, "the broker's reply holds no run");
        return NULL;
    }
    json_t *answer = field(run, "answer");
    if (!json_is_object(answer) || !message_part(reply, 0))
        return json_incref(run);
    AUTO_TABLE table *rows = table_open(message_part(reply, 0), why);
    if (!rows)
        return NULL;
    json_object_set_new(answer, "rows", table_rows_to_json(rows, SIZE_MAX));
    return json_incref(run);
}

json_t *run_from_refusal(json_t *error)
{
    /* Every field of a run is there, so that a script reads both in the same way. */
    json_t *usage = json_pack("{s:i, s:i, s:i, s:i}", "model_calls", 0, "input_tokens", 0,
                              "output_tokens", 0, "repairs", 0);
    json_t *run = json_pack("{s:n, s:s, s:O, s:o, s:i}", "id", "state", "failed", "error", error,
                            "usage", usage, "attempts", 0);
    static const char *const nulls[] = {"db",      "question",   "plan",        "user",
                                        "follows", "created_at", "finished_at", "answer"};
    static const char *const lists[] = {"steps", "artifacts", "warnings", "trace"};
    for (size_t index = 0; index < COUNT_OF(nulls); index++)
        json_object_set_new(run, nulls[index], json_null());
    for (size_t index = 0; index < COUNT_OF(lists); index++)
        json_object_set_new(run, lists[index], json_array());
    return run;
}

static bool is_signed_number(const char *text, size_t size)
{
    char *end = NULL;
    (void)strtod(text, &end);
    return end == text + size && strspn(text, "+-.0123456789eE") == size;
}

static bool starts_formula(const char *text, size_t size)
{
    char first = text[strspn(text, " ")];
    return first != '\0' && strchr("=+-@\t\r\n", first) && !is_signed_number(text, size);
}

/* A NUL follows `text`. */
static void append_csv_text(buffer *out, const char *text, size_t size)
{
    /* Spreadsheets in some countries split at semicolons or tabs, so those are quoted too. */
    bool quoted = size == 0 || strcspn(text, ",;\t\"\r\n") < size;
    if (quoted)
        buffer_append_char(out, '"');
    if (starts_formula(text, size))
        buffer_append_char(out, '\'');
    const char *end = text + size;
    for (const char *quote; (quote = memchr(text, '"', (size_t)(end - text))); text = quote + 1) {
        buffer_append(out, text, (size_t)(quote - text));
        buffer_append_text(out, "\"\"");
    }
    buffer_append(out, text, (size_t)(end - text));
    if (quoted)
        buffer_append_char(out, '"');
}

static void append_csv_cell(buffer *out, cell value, bool alone)
{
    if (value.kind == CELL_TEXT) {
        append_csv_text(out, value.text, value.size);
    } else if (value.kind == CELL_NULL && alone) {
        /* Readers skip a blank line, which would lose the row. */
        buffer_append_text(out, "\"\"");
    } else {
        cell_append_text(out, value);
    }
}

void table_append_csv(buffer *out, const table *rows)
{
    size_t width = table_column_count(rows);
    for (size_t column = 0; column < width; column++) {
        const char *name = table_column_name(rows, column);
        append_csv_text(out, name, strlen(name));
        buffer_append_char(out, column + 1 < width ? ',' : '\n');
    }
    for (size_t row = 0; row < table_row_count(rows); row++) {
        for (size_t column = 0; column < width; column++) {
            append_csv_cell(out, table_cell(rows, row, column), width == 1);
            buffer_append_char(out, column + 1 < width ? ',' : '\n');
        }
    }
}
