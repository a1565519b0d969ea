#include "eval/metrics/row_set.h"
#include "common/memory.h"
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    size_t start;
    size_t size;
} span;

/* Drops the zeros that end the fraction of the number at `start`, and then a bare point. */
static void trim_fraction(buffer *out, size_t start)
{
    if (!memchr(out->data + start, '.', out->size - start))
        return;
    size_t size = out->size;
    while (out->data[size - 1] == '0')
        size--;
    buffer_truncate(out, size - (out->data[size - 1] == '.'));
}

/* With every digit, so that a float equals a decimal or an integer only when it is that number. */
static void append_exact(buffer *out, double value)
{
    int exponent = 0;
    (void)frexp(value, &exponent);
    int places = exponent < DBL_MANT_DIG ? DBL_MANT_DIG - exponent : 0;
    buffer_printf(out, "%.*f", places, value == 0 ? 0 : value);
}

static void append_cell(buffer *out, cell value, column_type type)
{
    size_t start = out->size;
    if (value.kind == CELL_BOOLEAN || value.kind == CELL_INTEGER) {
        buffer_printf(out, "%" PRId64, value.integer);
    } else if (value.kind == CELL_FLOAT) {
        append_exact(out, value.real);
        trim_fraction(out, start);
    } else if (value.kind == CELL_TEXT && type == COLUMN_DECIMAL && value.size > 0) {
        buffer_append(out, value.text, value.size);
        trim_fraction(out, start);
    } else if (value.kind != CELL_NULL) {
        buffer_printf(out, "%c%zu:", value.kind == CELL_TEXT ? 't' : 'b', value.size);
        buffer_append(out, value.text, value.size);
    }
    buffer_append_char(out, ',');
}

static int compare_spans(const void *left_item, const void *right_item, void *text)
{
    const span *left = left_item;
    const span *right = right_item;
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return memcmp((char *)text + left->start, (char *)text + right->start, left->size);
}

digest row_set_digest(const table *rows)
{
    size_t count = table_row_count(rows);
    AUTO_FREE span *spans = memory_new(count + 1, sizeof *spans);
    AUTO_BUFFER buffer text = {0};
    for (size_t row = 0; row < count; row++) {
        size_t start = text.size;
        for (size_t column = 0; column < table_column_count(rows); column++)
            append_cell(&text, table_cell(rows, row, column), table_column_type(rows, column));
        buffer_append_char(&text, '\n');
        spans[row] = (span){start, text.size - start};
    }
    qsort_r(spans, count, sizeof *spans, compare_spans, text.data);

    AUTO_BUFFER buffer distinct = {0};
    for (size_t row = 0; row < count; row++)
        if (row == 0 || compare_spans(&spans[row - 1], &spans[row], text.data) != 0)
            buffer_append(&distinct, text.data + spans[row].start, spans[row].size);
    return digest_of(buffer_text(&distinct), distinct.size);
}
