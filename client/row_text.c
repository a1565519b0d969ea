#include "client/row_text.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/table.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { HELPING_BYTES = 32 << 10 };

struct row_text {
    bool is_csv;
    bool is_for_spreadsheet;
    decimal_mark mark;
    buffer opening; /* what comes before the rows, until it has been given out */
    char *closing;  /* of JSON */
    table *group;
    size_t next_row; /* in that group */
    bool has_begun;  /* a group has been fed */
    bool has_rows;   /* one has been written */
    bool is_last_group;
};

row_text *row_text_csv(void)
{
    row_text *self = NEW(row_text);
    self->is_csv = true;
    return self;
}

row_text *row_text_spreadsheet(decimal_mark mark)
{
    row_text *self = row_text_csv();
    self->is_for_spreadsheet = true;
    self->mark = mark;
    buffer_append_text(&self->opening, "\xEF\xBB\xBF");
    return self;
}

row_text *row_text_json(const json_t *document)
{
    row_text *self = NEW(row_text);
    json_append(&self->opening, document);
    const char *array_end = strrchr(buffer_text(&self->opening), ']');
    assert(array_end);
    self->closing = text_format("%s\n", array_end);
    buffer_truncate(&self->opening, (size_t)(array_end - self->opening.data));
    return self;
}

row_text *row_text_run(json_t *run)
{
    json_auto_t *reordered = json_copy(run);
    json_t *answer = json_copy(field(run, "answer"));
    json_object_del(answer, "rows");
    json_object_set_new(answer, "rows", json_array());
    json_object_del(reordered, "answer");
    json_object_set_new(reordered, "answer", answer);
    return row_text_json(reordered);
}

bool row_text_is_csv(const row_text *self)
{
    return self->is_csv;
}

void row_text_destroy(row_text **self)
{
    if (!*self)
        return;
    buffer_release(&(*self)->opening);
    free((*self)->closing);
    table_destroy(&(*self)->group);
    free(*self);
    *self = NULL;
}

static bool is_signed_number(const char *text, size_t size)
{
    if (strspn(text, "+-.0123456789eE") != size)
        return false;
    char *end = NULL;
    (void)strtod(text, &end);
    return end == text + size;
}

static bool starts_formula(const char *text, size_t size)
{
    const char *first = text;
    while (*first == ' ')
        first++;
    return *first != '\0' && strchr("=+-@\t\r\n", *first) && !is_signed_number(text, size);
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
    for (const char *quote; quoted && (quote = memchr(text, '"', (size_t)(end - text)));
         text = quote + 1) {
        buffer_append(out, text, (size_t)(quote - text));
        buffer_append_text(out, "\"\"");
    }
    buffer_append(out, text, (size_t)(end - text));
    if (quoted)
        buffer_append_char(out, '"');
}

static void append_csv_header(buffer *out, const table *rows)
{
    size_t width = table_column_count(rows);
    for (size_t column = 0; column < width; column++) {
        const char *name = table_column_name(rows, column);
        append_csv_text(out, name, strlen(name));
        buffer_append_char(out, column + 1 < width ? ',' : '\n');
    }
}

static void append_csv_row(buffer *out, const table *rows, size_t row)
{
    size_t width = table_column_count(rows);
    for (size_t column = 0; column < width; column++) {
        cell value = table_cell(rows, row, column);
        if (value.kind == CELL_TEXT)
            append_csv_text(out, value.text, value.size);
        else if (value.kind == CELL_NULL && width == 1)
            buffer_append_text(out, "\"\""); /* readers skip a blank line, and would lose the row */
        else
            cell_append_text(out, value);
        buffer_append_char(out, column + 1 < width ? ',' : '\n');
    }
}

static void end_spreadsheet_cell(buffer *out, const row_text *self, size_t column)
{
    if (column + 1 < table_column_count(self->group))
        buffer_append_char(out, spreadsheet_separator(self->mark));
    else
        buffer_append_text(out, "\r\n");
}

static void append_spreadsheet_header(buffer *out, const row_text *self)
{
    for (size_t column = 0; column < table_column_count(self->group); column++) {
        const char *name = table_column_name(self->group, column);
        cell heading = {.kind = CELL_TEXT, .text = name, .size = strlen(name)};
        spreadsheet_append_cell(out, heading, COLUMN_TEXT, self->mark);
        end_spreadsheet_cell(out, self, column);
    }
}

static void append_spreadsheet_row(buffer *out, const row_text *self)
{
    for (size_t column = 0; column < table_column_count(self->group); column++) {
        spreadsheet_append_cell(out, table_cell(self->group, self->next_row, column),
                                table_column_type(self->group, column), self->mark);
        end_spreadsheet_cell(out, self, column);
    }
}

static void append_json_cell(buffer *out, cell value)
{
    if (value.kind == CELL_TEXT) {
        json_append_string(out, value.text, value.size);
        return;
    }
    json_auto_t *converted = cell_to_json(value);
    json_append(out, converted);
}

static void append_json_row(buffer *out, const table *rows, size_t row, bool is_first)
{
    buffer_append_text(out, is_first ? "[" : ", [");
    for (size_t column = 0; column < table_column_count(rows); column++) {
        if (column > 0)
            buffer_append_text(out, ", ");
        append_json_cell(out, table_cell(rows, row, column));
    }
    buffer_append_char(out, ']');
}

bool row_text_feed(row_text *self, const message *reply, failure *why)
{
    assert(!self->group);
    self->group = table_open(message_part(reply, 0), why);
    if (!self->group)
        return false;
    if (self->is_for_spreadsheet && !self->has_begun)
        append_spreadsheet_header(&self->opening, self);
    else if (self->is_csv && !self->has_begun)
        append_csv_header(&self->opening, self->group);
    self->has_begun = true;
    self->next_row = 0;
    self->is_last_group = !field(reply->head, "next");
    return true;
}

row_text_state row_text_append(row_text *self, buffer *out)
{
    if (!self->group)
        return self->is_last_group ? ROW_TEXT_ENDED : ROW_TEXT_NEEDS_GROUP;
    size_t enough = out->size + HELPING_BYTES;
    buffer_append(out, buffer_text(&self->opening), self->opening.size);
    buffer_release(&self->opening);
    for (; self->next_row < table_row_count(self->group); self->next_row++) {
        if (out->size >= enough)
            return ROW_TEXT_GOES_ON;
        if (self->is_for_spreadsheet)
            append_spreadsheet_row(out, self);
        else if (self->is_csv)
            append_csv_row(out, self->group, self->next_row);
        else
            append_json_row(out, self->group, self->next_row, !self->has_rows);
        self->has_rows = true;
    }
    table_destroy(&self->group);
    if (self->is_last_group && self->closing)
        buffer_append_text(out, self->closing);
    return self->is_last_group ? ROW_TEXT_ENDED : ROW_TEXT_NEEDS_GROUP;
}

message *next_group_request(const message *reply)
{
    json_t *next = field(reply->head, "next");
    return json_is_object(next) ? message_with("rows", json_copy(next)) : NULL;
}
