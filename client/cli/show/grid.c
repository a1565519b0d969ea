#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <math.h>
#include <string.h>

enum { GAP = 2, NARROWEST = 10, WIDEST_PADDING = 100 };

typedef struct {
    size_t width;
    bool to_the_right;
    bool whole; /* a number or an id is of no use when cut */
} grid_column;

/* Row 0 is the header. */
typedef struct {
    size_t column_count;
    size_t row_count;
    grid_column *columns;
    char **cells;
    size_t filled;
    bool hides_header;
} grid;

static grid grid_make(size_t column_count, size_t body_rows)
{
    return (grid){
        .column_count = column_count,
        .row_count = body_rows + 1,
        .columns = memory_new(column_count, sizeof(grid_column)),
        .cells = memory_new(column_count * (body_rows + 1), sizeof(char *)),
    };
}

static void grid_release(grid *self)
{
    for (size_t index = 0; index < self->filled; index++)
        free(self->cells[index]);
    free(self->cells);
    free(self->columns);
}

static void grid_add(grid *self, size_t column, const char *text, size_t size)
{
    buffer harmless = {0};
    append_harmless(&harmless, text, size);
    size_t width = text_width(buffer_text(&harmless));
    if (width > self->columns[column].width)
        self->columns[column].width = width;
    self->cells[self->filled++] = buffer_take(&harmless);
}

static bool fits(const grid *self, size_t widest, size_t available)
{
    size_t total = 0;
    for (size_t index = 0; index < self->column_count; index++) {
        const grid_column *column = &self->columns[index];
        total += GAP + (column->whole || column->width < widest ? column->width : widest);
    }
    return total <= available + GAP;
}

static size_t widest_allowed(const grid *self, size_t available)
{
    size_t widest = available;
    while (widest > NARROWEST && !fits(self, widest, available))
        widest--;
    return widest;
}

/* For rows that no narrowing fits: a line for each cell, beside its column's name. */
static void print_stacked(const grid *self)
{
    size_t name_width = 0;
    for (size_t index = 0; index < self->column_count; index++) {
        size_t width = text_width(self->cells[index]);
        name_width = width > name_width ? width : name_width;
    }
    for (size_t at = self->column_count; at < self->filled; at += self->column_count) {
        say(stdout, STYLE_DIM, "── %zu\n", at / self->column_count);
        for (size_t index = 0; index < self->column_count; index++) {
            size_t used = print_within(stdout, STYLE_BOLD, self->cells[index], name_width);
            printf("%*s%s\n", (int)(name_width - used + GAP), "", self->cells[at + index]);
        }
    }
}

static void print_row(const grid *self, size_t row, bool cut)
{
    size_t padding = 0;
    for (size_t index = 0; index < self->column_count; index++) {
        const grid_column *column = &self->columns[index];
        const char *text = self->cells[row * self->column_count + index];
        size_t width = text_width(text);
        if (column->to_the_right)
            padding += column->width - width;
        if (width > 0) {
            printf("%*s", (int)padding, "");
            padding = 0;
            width = print_within(stdout, row == 0 ? STYLE_BOLD : STYLE_PLAIN, text,
                                 cut ? column->width : SIZE_MAX);
        }
        padding +=
            GAP + (column->to_the_right || width > column->width ? 0 : column->width - width);
    }
    putchar('\n');
}

static void print_rule(const grid *self)
{
    AUTO_BUFFER buffer rule = {0};
    for (size_t index = 0; index < self->column_count; index++) {
        buffer_printf(&rule, "%*s", index > 0 ? GAP : 0, "");
        for (size_t at = 0; at < self->columns[index].width; at++)
            buffer_append_text(&rule, "─");
    }
    say(stdout, STYLE_DIM, "%s\n", buffer_text(&rule));
}

static bool grid_print(grid *self)
{
    size_t available = terminal_width(stdout);
    bool cut = available != SIZE_MAX;
    if (cut && self->row_count > 1 && !fits(self, NARROWEST, available)) {
        print_stacked(self);
        return false;
    }
    size_t limit = cut ? widest_allowed(self, available) : WIDEST_PADDING;
    bool narrowed = false;
    for (size_t index = 0; index < self->column_count; index++) {
        grid_column *column = &self->columns[index];
        if (!column->whole && column->width > limit) {
            column->width = limit;
            narrowed = true;
        }
    }
    if (!self->hides_header) {
        print_row(self, 0, cut);
        print_rule(self);
    }
    for (size_t row = 1; row < self->row_count; row++)
        print_row(self, row, cut);
    return cut && narrowed;
}

static void append_cell(buffer *out, cell value, bool live)
{
    if (value.kind == CELL_NULL) {
        buffer_append_text(out, "NULL");
    } else if (value.kind == CELL_FLOAT && isfinite(value.real) && live) {
        /* The digits past 15 are noise from binary arithmetic, as in 449.4600000000003. */
        buffer_printf(out, "%.15g", value.real);
    } else {
        cell_append_text(out, value);
    }
}

static bool print_grid_of(const table *rows, size_t row_limit, bool hides_header)
{
    size_t row_count = table_row_count(rows) < row_limit ? table_row_count(rows) : row_limit;
    __attribute__((cleanup(grid_release))) grid self =
        grid_make(table_column_count(rows), row_count);
    self.hides_header = hides_header;
    for (size_t column = 0; column < self.column_count; column++) {
        column_type type = table_column_type(rows, column);
        self.columns[column].to_the_right = type == COLUMN_INTEGER || type == COLUMN_FLOAT ||
                                            type == COLUMN_DECIMAL ||
                                            *table_column_meaning(rows, column);
        self.columns[column].whole = self.columns[column].to_the_right;
        const char *name = table_column_name(rows, column);
        grid_add(&self, column, name, strlen(name));
    }
    bool live = terminal_is_live(stdout);
    AUTO_BUFFER buffer text = {0};
    for (size_t row = 0; row < row_count; row++) {
        for (size_t column = 0; column < self.column_count; column++) {
            cell value = table_cell(rows, row, column);
            buffer_truncate(&text, 0);
            append_cell(&text, value, live);
            grid_add(&self, column, buffer_text(&text), text.size);
        }
    }
    return grid_print(&self);
}

bool print_table(const table *rows, size_t row_limit)
{
    return print_grid_of(rows, row_limit, false);
}

void print_more_rows(const table *rows)
{
    print_grid_of(rows, SIZE_MAX, true);
}

static void append_scalar(buffer *out, const json_t *value)
{
    if (json_is_string(value))
        buffer_append_text(out, json_string_value(value));
    else if (json_is_real(value))
        buffer_printf(out, "%.1f", json_real_value(value));
    else if (json_is_boolean(value))
        buffer_append_text(out, json_is_true(value) ? "yes" : "no");
    else if (value && !json_is_null(value))
        json_append(out, value);
}

void append_plain_value(buffer *out, const json_t *value)
{
    size_t start = out->size;
    size_t index;
    const char *key;
    json_t *item;
    if (json_is_array(value)) {
        json_array_foreach (value, index, item) {
            buffer_append_text(out, index > 0 ? ", " : "");
            append_scalar(out, item);
        }
    } else if (json_is_object(value)) {
        json_object_foreach ((json_t *)value, key, item) {
            buffer_printf(out, "%s%s=", out->size > start ? " " : "", key);
            append_scalar(out, item);
        }
    } else {
        append_scalar(out, value);
    }
}

void print_records(const json_t *records, const char *const *keys)
{
    size_t column_count = 0;
    while (keys[column_count])
        column_count++;
    __attribute__((cleanup(grid_release))) grid self =
        grid_make(column_count, json_array_size(records));
    for (size_t column = 0; column < column_count; column++)
        grid_add(&self, column, keys[column], strlen(keys[column]));
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record) {
        for (size_t column = 0; column < column_count; column++) {
            const json_t *value = field(record, keys[column]);
            AUTO_BUFFER buffer text = {0};
            append_plain_value(&text, value);
            grid_add(&self, column, buffer_text(&text), text.size);
            self.columns[column].to_the_right |= json_is_number(value);
            self.columns[column].whole |= json_is_number(value) || text_equal(keys[column], "id");
        }
    }
    grid_print(&self);
}
