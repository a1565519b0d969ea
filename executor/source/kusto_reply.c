#include "executor/source/kusto_reply.h"
#include "common/json.h"
#include "common/text.h"
#include "executor/source/json_rows.h"
#include <inttypes.h>
#include <string.h>

enum { LEVEL_OF_INFORMATION = 4, TICKS_PER_SECOND = 10000000 };

static const json_rows_type types[] = {
    {"bool", COLUMN_BOOLEAN},     {"boolean", COLUMN_BOOLEAN}, {"int", COLUMN_INTEGER},
    {"long", COLUMN_INTEGER},     {"real", COLUMN_FLOAT},      {"double", COLUMN_FLOAT},
    {"decimal", COLUMN_DECIMAL},  {"string", COLUMN_TEXT},     {"datetime", COLUMN_TIMESTAMPTZ},
    {"date", COLUMN_TIMESTAMPTZ}, {NULL, COLUMN_OTHER},
};

static const json_rows_format format = {"ColumnName", "ColumnType", types};

typedef struct {
    json_t *result;
    size_t result_count;
    bool complete;
    bool cut;
    const char *error; /* the first one */
} findings;

const char *kusto_error_text(const json_t *holder)
{
    const json_t *error = field(holder, "error");
    const char *inner = field_text(field(error, "innererror"), "@message");
    return field_text_or(error, "@message", inner ? inner : field_text(error, "message"));
}

/* Passing a truncation limit is an error to Kusto, but the rows before it are good. */
static void note_error(findings *found, const char *text)
{
    if (text && strstr(text, "E_QUERY_RESULT_SET_TOO_LARGE"))
        found->cut = true;
    else if (!found->error)
        found->error = text ? text : "the query failed, and no reason was given";
}

static void note_errors(findings *found, const json_t *holder)
{
    const json_t *errors = field(holder, "OneApiErrors");
    size_t i = 0;
    do
        note_error(found, kusto_error_text(json_array_get(errors, i)));
    while (++i < json_array_size(errors));
}

static json_t *named_cell(const json_t *frame, const json_t *row, const char *name)
{
    size_t i = 0;
    const json_t *column = NULL;
    json_array_foreach (field(frame, "Columns"), i, column)
        if (text_equal(field_text(column, "ColumnName"), name))
            return json_array_get(row, i);
    return NULL;
}

static void note_completion(findings *found, const json_t *frame, const json_t *row)
{
    const json_t *level = named_cell(frame, row, "Level");
    if (json_is_integer(level) && json_integer_value(level) < LEVEL_OF_INFORMATION) {
        const char *status = json_string_value(named_cell(frame, row, "StatusCodeName"));
        const char *payload = json_string_value(named_cell(frame, row, "Payload"));
        bool is_cut = status && strstr(status, "E_QUERY_RESULT_SET_TOO_LARGE");
        note_error(found, payload && !is_cut ? payload : status);
    }
}

/* Also removes the objects that stand in place of rows. */
static void read_table(findings *found, json_t *frame)
{
    const char *kind = field_text(frame, "TableKind");
    json_t *rows = field(frame, "Rows");
    for (size_t i = json_array_size(rows); i-- > 0;) {
        json_t *row = json_array_get(rows, i);
        if (text_equal(kind, "QueryCompletionInformation"))
            note_completion(found, frame, row);
        if (!json_is_object(row))
            continue;
        note_errors(found, row);
        if (!found->error)
            json_array_remove(rows, i);
    }
    if (text_equal(kind, "PrimaryResult")) {
        found->result = frame;
        found->result_count++;
    }
}

static json_t *timespan_from_ticks(int64_t ticks)
{
    uint64_t size = ticks < 0 ? -(uint64_t)ticks : (uint64_t)ticks;
    uint64_t seconds = size / TICKS_PER_SECOND;
    AUTO_BUFFER buffer text = {0};
    buffer_append_text(&text, ticks < 0 ? "-" : "");
    if (seconds >= 86400)
        buffer_printf(&text, "%" PRIu64 ".", seconds / 86400);
    buffer_printf(&text, "%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64, seconds / 3600 % 24,
                  seconds / 60 % 60, seconds % 60);
    if (size % TICKS_PER_SECOND)
        buffer_printf(&text, ".%07" PRIu64, size % TICKS_PER_SECOND);
    return json_string(text.data);
}

/* A timespan may come as a count of ticks, which would pass for a plain number. */
static void spell_timespans(json_t *frame)
{
    size_t column = 0;
    const json_t *description = NULL;
    json_array_foreach (field(frame, "Columns"), column, description) {
        const char *type = field_text(description, "ColumnType");
        if (!text_equal(type, "timespan") && !text_equal(type, "time"))
            continue;
        size_t i = 0;
        json_t *row = NULL;
        json_array_foreach (field(frame, "Rows"), i, row) {
            const json_t *value = json_array_get(row, column);
            if (json_is_integer(value))
                json_array_set_new(row, column, timespan_from_ticks(json_integer_value(value)));
        }
    }
}

static bool check_findings(const findings *found, failure *why)
{
    if (found->error)
        return fail(why, KIND_EXECUTION_FAILED, "Kusto: %s", found->error);
    if (!found->complete)
        return fail(why, KIND_EXECUTION_FAILED, "Kusto's reply ends before its last frame");
    if (found->result_count != 1)
        return fail(why, KIND_EXECUTION_FAILED,
                    "the query gave %zu tables; write one tabular statement, with no fork or facet",
                    found->result_count);
    return true;
}

bytes *kusto_read_frames(json_t *frames, source_call *call, failure *why)
{
    findings found = {0};
    size_t i = 0;
    json_t *frame = NULL;
    json_array_foreach (frames, i, frame) {
        const char *type = field_text(frame, "FrameType");
        if (text_equal(type, "DataTable"))
            read_table(&found, frame);
        if (field_flag(frame, "HasErrors"))
            note_errors(&found, frame);
        if (field_flag(frame, "Cancelled"))
            note_error(&found, "the query was cancelled on the server");
        found.complete = text_equal(type, "DataSetCompletion");
    }
    if (!check_findings(&found, why))
        return NULL;
    spell_timespans(found.result);
    return json_rows_to_table(&format, field(found.result, "Columns"), field(found.result, "Rows"),
                              found.cut, call, why);
}
