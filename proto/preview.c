#include "proto/preview.h"
#include "common/json.h"
#include "common/text.h"
#include "common/text_cut.h"
#include "proto/table.h"
#include <stdlib.h>

enum { COLUMNS_MAX = 40, CELL_MAX_BYTES = 200, ROWS_MAX_BYTES = 3000 };

static const shape_field preview_fields[] = {
    {"columns", AS_TEXTS(table_preview, columns), .when_default = DEFAULT_WRITTEN},
    {"rows", AS_JSON(table_preview, rows)},
    {"has_more", AS_FLAG(table_preview, has_more), .when_default = DEFAULT_WRITTEN},
};
const shape table_preview_shape = {SHAPE_OF(table_preview, preview_fields)};

static const shape_field finding_fields[] = {
    {"sql", AS_TEXT(probe_finding, sql), .required = true},
    {"preview", AS_OPTIONAL(probe_finding, preview, table_preview_shape)},
    {"error", AS_FAILURE(probe_finding, error)},
};
const shape probe_finding_shape = {SHAPE_OF(probe_finding, finding_fields)};

static json_t *short_cell(cell value)
{
    if (value.size <= CELL_MAX_BYTES || (value.kind != CELL_TEXT && value.kind != CELL_BINARY))
        return cell_to_json(value);
    value.size =
        value.kind == CELL_TEXT ? text_cut_size(value.text, CELL_MAX_BYTES) : CELL_MAX_BYTES;
    AUTO_BUFFER buffer text = {0};
    cell_append_text(&text, value);
    buffer_append_text(&text, "...");
    return json_text(text.data, text.size);
}

table_preview *preview_new(const table *rows, size_t rows_max)
{
    table_preview *self = NEW(table_preview);
    size_t width = table_column_count(rows) < COLUMNS_MAX ? table_column_count(rows) : COLUMNS_MAX;
    for (size_t column = 0; column < width; column++)
        text_list_add(&self->columns, table_column_name(rows, column));

    self->rows = json_array();
    AUTO_BUFFER buffer so_far = {0};
    size_t row = 0;
    for (; row < table_row_count(rows) && row < rows_max && so_far.size < ROWS_MAX_BYTES; row++) {
        json_t *cells = json_array();
        for (size_t column = 0; column < width; column++)
            json_array_append_new(cells, short_cell(table_cell(rows, row, column)));
        json_append(&so_far, cells);
        json_array_append_new(self->rows, cells);
    }
    self->has_more =
        row < table_row_count(rows) || width < table_column_count(rows) || table_truncated(rows);
    return self;
}

void preview_destroy(table_preview **self)
{
    if (*self)
        shape_release(&table_preview_shape, *self);
    free(*self);
    *self = NULL;
}
