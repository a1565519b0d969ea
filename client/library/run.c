#include "client/library/run.h"
#include "client/run_output.h"
#include "common/json.h"
#include "common/memory.h"

struct askq_run {
    message *reply; /* its head always has a run */
    table *rows;
    buffer json;
    buffer cell;
};

static const json_t *record_of(const askq_run *run)
{
    return field(run->reply->head, "run");
}

askq_run *run_from_reply(message **reply)
{
    askq_run *run = NEW(askq_run);
    run->reply = *reply;
    *reply = NULL;
    json_t *head = run->reply->head;
    if (field(record_of(run), "answer") && message_part(run->reply, 0)) {
        failure why;
        run->rows = table_open(message_part(run->reply, 0), &why);
        if (!run->rows)
            json_object_set_new(head, "error", failure_to_json(&why));
    }
    if (field(head, "error"))
        json_object_set_new(head, "run", run_from_refusal(field(head, "error")));
    return run;
}

void askq_run_free(askq_run *run)
{
    if (!run)
        return;
    table_destroy(&run->rows);
    message_destroy(&run->reply);
    buffer_release(&run->json);
    buffer_release(&run->cell);
    free(run);
}

int64_t askq_run_ticket(const askq_run *run)
{
    return field_integer(run->reply->head, "id", 0);
}

const char *askq_run_id(const askq_run *run)
{
    return field_text(record_of(run), "id");
}

const char *askq_run_state(const askq_run *run)
{
    return field_text_or(record_of(run), "state", "failed");
}

const char *askq_run_error_kind(const askq_run *run)
{
    return field_text(field(record_of(run), "error"), "kind");
}

const char *askq_run_error_message(const askq_run *run)
{
    return field_text(field(record_of(run), "error"), "message");
}

const char *askq_run_json(askq_run *run)
{
    if (run->json.size == 0) {
        failure why;
        json_auto_t *whole = run_to_json(run->reply, &why);
        json_append(&run->json, whole ? whole : json_null());
    }
    return buffer_text(&run->json);
}

size_t askq_run_column_count(const askq_run *run)
{
    return run->rows ? table_column_count(run->rows) : 0;
}

size_t askq_run_row_count(const askq_run *run)
{
    return run->rows ? table_row_count(run->rows) : 0;
}

bool askq_run_truncated(const askq_run *run)
{
    return run->rows && table_truncated(run->rows);
}

const char *askq_run_column_name(const askq_run *run, size_t column)
{
    return column < askq_run_column_count(run) ? table_column_name(run->rows, column) : NULL;
}

const char *askq_run_column_type(const askq_run *run, size_t column)
{
    return column < askq_run_column_count(run)
               ? column_type_name(table_column_type(run->rows, column))
               : NULL;
}

const char *askq_run_cell(askq_run *run, size_t row, size_t column)
{
    if (row >= askq_run_row_count(run) || column >= askq_run_column_count(run))
        return NULL;
    cell value = table_cell(run->rows, row, column);
    buffer_truncate(&run->cell, 0);
    cell_append_text(&run->cell, value);
    return value.kind == CELL_NULL ? NULL : buffer_text(&run->cell);
}
