#include "courier/letter.h"
#include "common/json.h"
#include "common/text.h"
#include "common/text_cut.h"
#include "proto/table_zone.h"

enum { ROWS_SHOWN = 20, COLUMNS_SHOWN = 12, CELL_MAX_BYTES = 200 };

/* Mail readers drop style sheets, so each element has its own. */
#define STRONG "font-size:16px"
#define FAINT "color:#667085;font-size:13px"
#define ALARMING "color:#b42318"
#define CELL "padding:4px 10px;border-bottom:1px solid #e4e7ec;white-space:pre-wrap;text-align:"

bool letter_shows(const parcel_file *file)
{
    return text_equal(file->media_type, "image/png");
}

static void append_escaped(buffer *out, const char *text)
{
    for (; *text; text++)
        if (strchr("<>&\"'", *text))
            buffer_printf(out, "&#%d;", *text);
        else
            buffer_append_char(out, *text);
}

__attribute__((format(printf, 3, 4))) static void add_paragraph(letter *self, const char *style,
                                                                const char *format, ...)
{
    AUTO_BUFFER buffer words = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&words, format, arguments);
    va_end(arguments);
    buffer_printf(&self->text, "%s\n\n", buffer_text(&words));
    buffer_printf(&self->html, "<p style=\"%s\">", style);
    append_escaped(&self->html, buffer_text(&words));
    buffer_append_text(&self->html, "</p>\n");
}

/* The caller frees it. */
static char *shortened(const char *text, size_t size)
{
    buffer out = {0};
    size_t kept = size <= CELL_MAX_BYTES ? size : text_cut_size(text, CELL_MAX_BYTES);
    for (size_t i = 0; i < kept; i++)
        buffer_append_char(&out, (unsigned char)text[i] < ' ' ? ' ' : text[i]);
    buffer_append_text(&out, kept < size ? "…" : "");
    return buffer_take(&out);
}

static char *cell_text(const table *rows, size_t row, size_t column)
{
    AUTO_BUFFER buffer whole = {0};
    cell value = table_cell(rows, row, column);
    /* A double's later digits are the noise of binary arithmetic. */
    if (value.kind == CELL_FLOAT)
        buffer_printf(&whole, "%.15g", value.real);
    else
        cell_append_text(&whole, value);
    return shortened(buffer_text(&whole), whole.size);
}

static void add_cell(letter *self, const table *rows, size_t column, const char *tag,
                     const char *text)
{
    column_type type = table_column_type(rows, column);
    bool is_number = type == COLUMN_INTEGER || type == COLUMN_FLOAT || type == COLUMN_DECIMAL;
    buffer_printf(&self->text, "%s%s", column > 0 ? " | " : "", text);
    buffer_printf(&self->html, "<%s style=\"" CELL "%s\">", tag, is_number ? "right" : "left");
    append_escaped(&self->html, text);
    buffer_printf(&self->html, "</%s>", tag);
}

static size_t at_most(size_t count, size_t most)
{
    return count < most ? count : most;
}

static void add_table(letter *self, const table *rows)
{
    size_t width = at_most(table_column_count(rows), COLUMNS_SHOWN);
    buffer_append_text(&self->html, "<table style=\"border-collapse:collapse\">\n<tr>");
    for (size_t column = 0; column < width; column++) {
        const char *name = table_column_name(rows, column);
        AUTO_FREE char *heading = shortened(name, strlen(name));
        add_cell(self, rows, column, "th", heading);
    }
    for (size_t row = 0; row < at_most(table_row_count(rows), ROWS_SHOWN); row++) {
        buffer_append_char(&self->text, '\n');
        buffer_append_text(&self->html, "</tr>\n<tr>");
        for (size_t column = 0; column < width; column++) {
            AUTO_FREE char *text = cell_text(rows, row, column);
            add_cell(self, rows, column, "td", text);
        }
    }
    buffer_append_text(&self->text, "\n\n");
    buffer_append_text(&self->html, "</tr>\n</table>\n");
}

/* A saved question runs with no model, so its caption says only what the table does. */
static void add_caption(letter *self, const json_t *answer, const table *rows)
{
    int64_t count = field_integer(answer, "row_count", 0);
    if (field_text(answer, "caption")) {
        add_paragraph(self, STRONG, "%s", field_text(answer, "caption"));
    } else if (field_flag(answer, "truncated")) {
        add_paragraph(self, STRONG, "More than %" PRId64 " rows.", count);
    } else if (table_row_count(rows) == 1 && table_column_count(rows) == 1) {
        AUTO_FREE char *value = cell_text(rows, 0, 0);
        add_paragraph(self, STRONG, "%s: %s", table_column_name(rows, 0),
                      table_cell(rows, 0, 0).kind == CELL_NULL ? "no value" : value);
    } else {
        add_paragraph(self, STRONG, "%" PRId64 " row%s.", count, count == 1 ? "" : "s");
    }
}

static void add_rows(letter *self, const parcel *sent, const table *rows)
{
    int64_t count = field_integer(field(sent->run, "answer"), "row_count", 0);
    size_t height = at_most(table_row_count(rows), ROWS_SHOWN);
    if (height == 0)
        return;
    add_table(self, rows);
    if ((int64_t)height < count || table_column_count(rows) > COLUMNS_SHOWN)
        add_paragraph(self, FAINT, "This shows %zu of %" PRId64 " rows and %zu of %zu columns.%s",
                      height, count, at_most(table_column_count(rows), COLUMNS_SHOWN),
                      table_column_count(rows),
                      sent->rows.size ? " The attached file has the rest." : "");
}

static void append_value(buffer *out, const json_t *value)
{
    const char *text = json_is_object(value) ? field_text(value, "date") : json_string_value(value);
    if (text)
        buffer_append_text(out, text);
    else
        json_append(out, value);
}

static void add_params(letter *self, json_t *params)
{
    AUTO_BUFFER buffer line = {0};
    const char *name;
    json_t *value;
    json_object_foreach (params, name, value) {
        buffer_printf(&line, "%s%s = ", line.size ? "; " : "", name);
        append_value(&line, value);
    }
    if (line.size)
        add_paragraph(self, FAINT, "%s", line.data);
}

static void add_troubles(letter *self, const parcel *sent)
{
    const json_t *error = field(sent->run, "error");
    if (error)
        add_paragraph(self, ALARMING, "The run failed: %s", field_text_or(error, "message", ""));
    size_t index;
    json_t *warning;
    json_array_foreach (field(sent->run, "warnings"), index, warning)
        add_paragraph(self, ALARMING, "Warning: %s", field_text_or(warning, "message", ""));
    for (size_t i = 0; i < sent->omissions.count; i++)
        add_paragraph(self, ALARMING, "%s", sent->omissions.items[i]);
}

letter letter_write(const parcel *sent)
{
    const json_t *run = sent->run;
    const json_t *answer = field(run, "answer");
    const char *name = field_text_or(run, "saved", "askq");
    letter self = {0};
    buffer_printf(&self.subject, "%s%s: %s", field(run, "error") ? "Failed: " : "", name,
                  field_text_or(run, "description", "your scheduled answer"));
    buffer_append_text(&self.html, "<!doctype html>\n<html><body style=\"font-family:sans-serif;"
                                   "font-size:14px;color:#101828\">\n");
    add_paragraph(&self, "font-size:20px;font-weight:bold", "%s",
                  field_text_or(run, "description", name));
    add_params(&self, field(run, "params"));
    AUTO_TABLE table *local =
        sent->first_group ? table_in_zone(sent->first_group, field_text(answer, "timezone")) : NULL;
    const table *rows = local ? local : sent->first_group;
    if (rows)
        add_caption(&self, answer, rows);
    add_troubles(&self, sent);
    for (size_t i = 0; i < sent->files.count; i++)
        if (letter_shows(&sent->files.items[i]))
            buffer_printf(&self.html,
                          "<p><img src=\"cid:file%zu\" alt=\"Chart\" width=\"640\" "
                          "style=\"max-width:100%%\"></p>\n",
                          i);
    if (rows)
        add_rows(&self, sent, rows);
    add_paragraph(&self, FAINT, "Sent by askq for %s's schedule %s. Run %s on %s, at %s.",
                  field_text_or(run, "user", ""), field_text_or(run, "schedule", ""),
                  field_text_or(run, "id", ""), field_text_or(run, "db", ""),
                  field_text_or(run, "created_at", ""));
    buffer_append_text(&self.html, "</body></html>\n");
    return self;
}

void letter_release(letter *self)
{
    buffer_release(&self->subject);
    buffer_release(&self->text);
    buffer_release(&self->html);
}
