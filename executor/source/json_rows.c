#include "executor/source/json_rows.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DOUBLE_SAFE_DIGITS = 15 };

static bool number_survives(const char *number, size_t size)
{
    if (size <= DOUBLE_SAFE_DIGITS || memchr(number, 'e', size) || memchr(number, 'E', size))
        return true;
    if (!memchr(number, '.', size)) {
        errno = 0;
        (void)strtoll(number, NULL, 10);
        return errno == 0;
    }
    AUTO_BUFFER buffer again = {0};
    text_append_double(&again, strtod(number, NULL));
    return again.size == size && memcmp(again.data, number, size) == 0;
}

/* Jansson refuses a whole document for one large integer, and rounds long decimals. */
json_t *json_rows_parse(const char *text, size_t size)
{
    AUTO_BUFFER buffer exact = {0};
    size_t copied = 0;
    bool in_string = false;
    for (size_t at = 0; at < size; at++) {
        char next = text[at];
        if (next == '"') {
            in_string = !in_string;
        } else if (next == '\\') {
            at++;
        } else if (!in_string && (next == '-' || (next >= '0' && next <= '9'))) {
            size_t length = strspn(text + at, "0123456789+-.eE");
            if (!number_survives(text + at, length)) {
                buffer_append(&exact, text + copied, at - copied);
                json_append_string(&exact, text + at, length);
                copied = at + length;
            }
            at += length - 1;
        }
    }
    if (copied == 0)
        return json_loadb(text, size, JSON_ALLOW_NUL, NULL);
    buffer_append(&exact, text + copied, size - copied);
    return json_loadb(exact.data, exact.size, JSON_ALLOW_NUL, NULL);
}

/* Rewrites an ISO 8601 time in UTC, with no trailing zeros in its fraction. */
static bool append_utc(buffer *out, const char *text)
{
    struct tm parts = {0};
    const char *fraction = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (!fraction)
        return false;
    size_t size = strspn(fraction, ".0123456789");
    const char *end = strptime(fraction + size, "%z", &parts);
    if (!end || *end)
        return false;
    long offset_s = parts.tm_gmtoff;
    time_t instant = timegm(&parts) - offset_s;
    gmtime_r(&instant, &parts);
    while (size > 0 && strchr(".0", fraction[size - 1]))
        size--;
    buffer_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d%.*sZ", parts.tm_year + 1900, parts.tm_mon + 1,
                  parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec, (int)size, fraction);
    return true;
}

static cell text_cell(const char *text, size_t size)
{
    return (cell){.kind = CELL_TEXT, .text = text, .size = size};
}

static cell cell_from_string(const json_t *value, column_type type, buffer *scratch)
{
    const char *text = json_string_value(value);
    if (type == COLUMN_FLOAT) {
        /* Also NaN and the infinities. */
        char *end = NULL;
        double real = strtod(text, &end);
        if (end != text && !*end)
            return (cell){.kind = CELL_FLOAT, .real = real};
    }
    if (type == COLUMN_TIMESTAMPTZ && append_utc(scratch, text))
        return text_cell(scratch->data, scratch->size);
    return text_cell(text, json_string_length(value));
}

/* Text in the result is borrowed from `value` or `scratch`. */
static cell cell_from_json(const json_t *value, column_type type, buffer *scratch)
{
    buffer_truncate(scratch, 0);
    if (json_is_null(value))
        return (cell){.kind = CELL_NULL};
    if (json_is_string(value))
        return cell_from_string(value, type, scratch);
    if (type == COLUMN_BOOLEAN && (json_is_boolean(value) || json_is_integer(value)))
        return (cell){.kind = CELL_BOOLEAN,
                      .integer = json_is_true(value) || json_integer_value(value) != 0};
    if (type == COLUMN_INTEGER && json_is_integer(value))
        return (cell){.kind = CELL_INTEGER, .integer = json_integer_value(value)};
    if (type == COLUMN_FLOAT && json_is_number(value))
        return (cell){.kind = CELL_FLOAT, .real = json_number_value(value)};
    json_append(scratch, value);
    return text_cell(scratch->data, scratch->size);
}

static column_type declared_type(const json_rows_format *format, const json_t *column)
{
    const json_rows_type *row = format->types;
    while (row->name && !text_equal(row->name, field_text(column, format->type_field)))
        row++;
    return row->type;
}

/* A column's type after it has taken `value`, which came out as `stored`. */
static column_type widen(column_type type, const json_t *value, cell stored)
{
    if (type == COLUMN_OTHER || type == COLUMN_MIXED)
        return type;
    if (json_is_array(value) || json_is_object(value))
        return COLUMN_MIXED;
    bool holds_no_text = type == COLUMN_BOOLEAN || type == COLUMN_INTEGER || type == COLUMN_FLOAT;
    return holds_no_text && stored.kind == CELL_TEXT ? COLUMN_MIXED : type;
}

static bool is_rectangle(const json_t *columns, const json_t *rows)
{
    size_t width = json_array_size(columns);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_array_size(json_array_get(rows, i)) != width)
            return false;
    return json_is_array(rows) && width > 0 && width <= TABLE_COLUMNS_MAX;
}

bytes *json_rows_to_table(const json_rows_format *format, const json_t *columns, const json_t *rows,
                          bool cut, source_call *call, failure *why)
{
    if (!is_rectangle(columns, rows)) {
        fail(why, KIND_EXECUTION_FAILED, "the server's reply is not a table of 1 to %d columns",
             TABLE_COLUMNS_MAX);
        return NULL;
    }
    size_t width = json_array_size(columns);
    AUTO_FREE column_type *declared = memory_new(width, sizeof *declared);
    AUTO_FREE column_type *found = memory_new(width, sizeof *found);
    for (size_t i = 0; i < width; i++)
        declared[i] = found[i] = declared_type(format, json_array_get(columns, i));

    table_builder *builder = table_builder_new(width);
    AUTO_BUFFER buffer scratch = {0};
    size_t row = 0;
    for (; row < json_array_size(rows) && !call_table_is_full(call, builder, row); row++) {
        for (size_t i = 0; i < width; i++) {
            const json_t *value = json_array_get(json_array_get(rows, row), i);
            cell stored = cell_from_json(value, declared[i], &scratch);
            found[i] = widen(found[i], value, stored);
            table_builder_add(builder, stored);
        }
    }
    for (size_t i = 0; i < width; i++) {
        const char *name = field_text_or(json_array_get(columns, i), format->name_field, "");
        table_builder_set_column(builder, i, name, found[i]);
    }
    return table_builder_finish(&builder, cut || row < json_array_size(rows));
}
