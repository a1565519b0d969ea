#include "proto/table_header.h"
#include "common/json.h"
#include "common/memory.h"
#include "proto/chart/chart.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Floats are compared to 9 digits and integers exactly, yet 3, 3.0 and the decimal 3.00 are one
 * value. So a whole number is written in full, and any other is rounded first. */
static void append_number(buffer *out, double number)
{
    char rounded[32];
    snprintf(rounded, sizeof rounded, "%.9g", number);
    if (number != floor(number))
        number = strtod(rounded, NULL);
    if (number == floor(number) && fabs(number) < 0x1p53)
        buffer_printf(out, "n%" PRId64 ";", (int64_t)number);
    else
        buffer_printf(out, "n%s;", rounded);
}

static void append_comparable(buffer *out, const table *self, size_t row, size_t column)
{
    cell value = table_cell(self, row, column);
    double number;
    bool is_number = table_cell_number(self, row, column, &number);
    bool is_whole_decimal = is_number && value.kind == CELL_TEXT && !strchr(value.text, '.');
    if (value.kind == CELL_INTEGER || is_whole_decimal) {
        buffer_append_char(out, 'n');
        cell_append_text(out, value);
        buffer_append_char(out, ';');
    } else if (is_number) {
        append_number(out, number);
    } else {
        buffer_printf(out, "%d:%zu:", value.kind, value.size);
        cell_append_text(out, value);
    }
}

static void append_exact(buffer *out, cell value)
{
    buffer_printf(out, "%d:%zu:", value.kind, value.size);
    if (value.kind == CELL_FLOAT)
        buffer_printf(out, "%.15g", value.real);
    else
        cell_append_text(out, value);
    buffer_append_char(out, ';');
}

void table_add_to_sums(const table *self, row_sums *sums)
{
    /* Adding the rows' hashes makes their order irrelevant, and still counts a repeated row. */
    enum { WORD_DIGITS = 16 };
    AUTO_BUFFER buffer text = {0};
    for (size_t row = 0; row < table_row_count(self); row++) {
        buffer_truncate(&text, 0);
        for (size_t column = 0; column < table_column_count(self); column++)
            if (sums->is_exact)
                append_exact(&text, table_cell(self, row, column));
            else
                append_comparable(&text, self, row, column);
        digest hash = digest_of(buffer_text(&text), text.size);
        for (size_t word = COUNT_OF(sums->words); word-- > 0;) {
            hash.hex[(word + 1) * WORD_DIGITS] = '\0';
            sums->words[word] += strtoull(hash.hex + word * WORD_DIGITS, NULL, 16);
        }
    }
}

digest row_sums_digest(const row_sums *sums)
{
    return digest_of(sums->words, sizeof sums->words);
}

digest table_digest(const table *self)
{
    row_sums sums = {0};
    table_add_to_sums(self, &sums);
    return row_sums_digest(&sums);
}

void table_header_add_format(json_t *header, const table *self, const result_origin *origin)
{
    AUTO_CHART chart drawing = chart_choose(self, origin);
    field_set_text(header, "format", chart_format(&drawing, self));
    if (drawing.kind != CHART_NONE)
        json_object_set_new(header, "chart", shape_to_json(&chart_shape, &drawing));
}

static void add_meanings(json_t *header, const table *self)
{
    json_auto_t *meanings = json_array();
    for (size_t i = 0; i < table_column_count(self); i++) {
        json_array_append_new(meanings, json_string(table_column_meaning(self, i)));
        if (*table_column_meaning(self, i))
            field_set(header, "meanings", meanings);
    }
}

json_t *table_header(const table *self, bool with_format, bool with_digest)
{
    json_t *names = json_array();
    json_t *types = json_array();
    for (size_t i = 0; i < table_column_count(self); i++) {
        json_array_append_new(names, json_string(table_column_name(self, i)));
        json_array_append_new(types, json_string(column_type_name(table_column_type(self, i))));
    }
    json_t *header = json_object();
    json_object_set_new(header, "columns", names);
    json_object_set_new(header, "types", types);
    add_meanings(header, self);
    field_set_integer(header, "row_count", (int64_t)table_row_count(self));
    field_set_flag(header, "truncated", table_truncated(self));
    if (with_format)
        table_header_add_format(header, self, NULL);
    if (with_digest)
        field_set_text(header, "digest", table_digest(self).hex);
    return header;
}
