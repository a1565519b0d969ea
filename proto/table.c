#include "proto/table.h"
#include "common/digits.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/pack.h"
#include "proto/table_layout.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past this, JavaScript and other readers of JSON round an integer. */
static const int64_t JSON_INTEGER_MAX = INT64_C(1) << 53;
/* With no column, no byte stands for a row, so the count needs a bound of its own. */
static const uint64_t ROWS_MAX = 100000000;

static const char *const type_names[] = {
    [COLUMN_BOOLEAN] = "boolean",
    [COLUMN_INTEGER] = "integer",
    [COLUMN_FLOAT] = "float",
    [COLUMN_DECIMAL] = "decimal",
    [COLUMN_TEXT] = "text",
    [COLUMN_BINARY] = "binary",
    [COLUMN_DATE] = "date",
    [COLUMN_TIMESTAMP] = "timestamp",
    [COLUMN_TIMESTAMPTZ] = "timestamptz",
    [COLUMN_OTHER] = "other",
    [COLUMN_MIXED] = "mixed",
};

typedef struct {
    char *name;
    column_type type;
    char meaning[MEANING_MAX_BYTES + 1];
    msgpack_object_bin strips[STRIP_COUNT];
} column_view;

struct table {
    bytes *encoded;
    column_view *columns;
    size_t column_count;
    size_t row_count;
    bool truncated;
};

const char *column_type_name(column_type type)
{
    return type_names[type];
}

static bool is_text(const msgpack_object *object, const char *text)
{
    return object->type == MSGPACK_OBJECT_STR && object->via.str.size == strlen(text) &&
           memcmp(object->via.str.ptr, text, strlen(text)) == 0;
}

/* A type from a later version reads as `other`. */
static column_type type_named(const msgpack_object *name)
{
    for (size_t type = 0; type < COUNT_OF(type_names); type++)
        if (is_text(name, type_names[type]))
            return (column_type)type;
    return COLUMN_OTHER;
}

static const msgpack_object *member(const msgpack_object *map, const char *name,
                                    msgpack_object_type type)
{
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (is_text(&pair->key, name))
            return pair->val.type == type ? &pair->val : NULL;
    }
    return NULL;
}

static stored_value value_at(const column_view *column, size_t row)
{
    stored_value stored;
    memcpy(&stored, column->strips[STRIP_VALUES].ptr + row * sizeof stored, sizeof stored);
    return stored;
}

/* Text cells must lie end to end, so that a small table cannot stand for a huge one. */
static bool cells_are_sound(const column_view *column, size_t row_count)
{
    msgpack_object_bin text = column->strips[STRIP_TEXT];
    uint64_t next_offset = 0;
    for (size_t row = 0; row < row_count; row++) {
        uint8_t kind = (uint8_t)column->strips[STRIP_KINDS].ptr[row];
        if (kind < CELL_TEXT)
            continue;
        stored_value stored = value_at(column, row);
        uint64_t end = next_offset + stored.span.size;
        if (kind > CELL_BINARY || stored.span.offset != next_offset || end >= text.size ||
            text.ptr[end] != '\0')
            return false;
        if (kind == CELL_TEXT && !text_is_utf8(text.ptr + next_offset, stored.span.size))
            return false;
        next_offset = end + 1;
    }
    return next_offset == text.size;
}

static bool read_column(column_view *column, const msgpack_object *name,
                        const msgpack_object *strips, size_t row_count)
{
    if (name->type != MSGPACK_OBJECT_STR || !text_is_utf8(name->via.str.ptr, name->via.str.size) ||
        strips->type != MSGPACK_OBJECT_ARRAY || strips->via.array.size != STRIP_COUNT)
        return false;
    column->name = text_copy_size(name->via.str.ptr, name->via.str.size);
    for (int strip = 0; strip < STRIP_COUNT; strip++) {
        if (strips->via.array.ptr[strip].type != MSGPACK_OBJECT_BIN)
            return false;
        column->strips[strip] = strips->via.array.ptr[strip].via.bin;
    }
    return column->strips[STRIP_KINDS].size == row_count &&
           column->strips[STRIP_VALUES].size == row_count * sizeof(stored_value) &&
           cells_are_sound(column, row_count);
}

/* Most tables have none. One that is malformed counts as absent. */
static void read_meanings(table *self, const msgpack_object *meanings)
{
    for (size_t i = 0; meanings && i < meanings->via.array.size && i < self->column_count; i++) {
        const msgpack_object *meaning = &meanings->via.array.ptr[i];
        if (meaning->type == MSGPACK_OBJECT_STR && meaning->via.str.size > 0 &&
            meaning->via.str.size <= MEANING_MAX_BYTES &&
            text_is_utf8(meaning->via.str.ptr, meaning->via.str.size))
            memcpy(self->columns[i].meaning, meaning->via.str.ptr, meaning->via.str.size);
    }
}

static bool read_table(table *self, const msgpack_object *map)
{
    const msgpack_object *names = member(map, "columns", MSGPACK_OBJECT_ARRAY);
    const msgpack_object *types = member(map, "types", MSGPACK_OBJECT_ARRAY);
    const msgpack_object *data = member(map, "data", MSGPACK_OBJECT_ARRAY);
    const msgpack_object *rows = member(map, "row_count", MSGPACK_OBJECT_POSITIVE_INTEGER);
    const msgpack_object *truncated = member(map, "truncated", MSGPACK_OBJECT_BOOLEAN);
    if (!names || !types || !data || !rows || !truncated || rows->via.u64 > ROWS_MAX)
        return false;
    size_t count = names->via.array.size;
    if (count > TABLE_COLUMNS_MAX || types->via.array.size != count ||
        data->via.array.size != count)
        return false;

    self->columns = memory_new(count, sizeof *self->columns);
    self->column_count = count;
    self->row_count = rows->via.u64;
    self->truncated = truncated->via.boolean;
    read_meanings(self, member(map, "meanings", MSGPACK_OBJECT_ARRAY));
    for (size_t i = 0; i < count; i++) {
        self->columns[i].type = type_named(&types->via.array.ptr[i]);
        if (!read_column(&self->columns[i], &names->via.array.ptr[i], &data->via.array.ptr[i],
                         self->row_count))
            return false;
    }
    return true;
}

table *table_open(bytes *encoded, failure *why)
{
    __attribute__((cleanup(msgpack_unpacked_destroy))) msgpack_unpacked unpacked = {0};
    table *self = NEW(table);
    self->encoded = bytes_retain(encoded);
    if (!unpack_checked(bytes_data(encoded), bytes_size(encoded), &unpacked, why) ||
        !read_table(self, &unpacked.data)) {
        fail(why, KIND_EXECUTION_FAILED,
             "the result is not a well-formed table of at most %d columns", TABLE_COLUMNS_MAX);
        table_destroy(&self);
    }
    return self;
}

void table_destroy(table **self)
{
    if (!*self)
        return;
    for (size_t i = 0; i < (*self)->column_count; i++)
        free((*self)->columns[i].name);
    free((*self)->columns);
    bytes_release(&(*self)->encoded);
    free(*self);
    *self = NULL;
}

size_t table_column_count(const table *self)
{
    return self->column_count;
}

size_t table_row_count(const table *self)
{
    return self->row_count;
}

bool table_truncated(const table *self)
{
    return self->truncated;
}

const char *table_column_name(const table *self, size_t column)
{
    assert(column < self->column_count);
    return self->columns[column].name;
}

column_type table_column_type(const table *self, size_t column)
{
    assert(column < self->column_count);
    return self->columns[column].type;
}

const char *table_column_meaning(const table *self, size_t column)
{
    assert(column < self->column_count);
    return self->columns[column].meaning;
}

cell table_cell(const table *self, size_t row, size_t column)
{
    assert(row < self->row_count && column < self->column_count);
    const column_view *view = &self->columns[column];
    stored_value stored = value_at(view, row);
    cell value = {.kind = (cell_kind)view->strips[STRIP_KINDS].ptr[row]};
    switch (value.kind) {
    case CELL_NULL:
        break;
    case CELL_BOOLEAN:
        value.integer = stored.integer != 0;
        break;
    case CELL_INTEGER:
        value.integer = stored.integer;
        break;
    case CELL_FLOAT:
        value.real = stored.real;
        break;
    case CELL_TEXT:
    case CELL_BINARY:
        value.text = view->strips[STRIP_TEXT].ptr + stored.span.offset;
        value.size = stored.span.size;
        break;
    }
    return value;
}

bool table_cell_number(const table *self, size_t row, size_t column, double *number)
{
    cell value = table_cell(self, row, column);
    if (value.kind == CELL_INTEGER)
        *number = (double)value.integer;
    else if (value.kind == CELL_FLOAT)
        *number = value.real;
    else if (value.kind == CELL_TEXT && table_column_type(self, column) == COLUMN_DECIMAL)
        *number = strtod(value.text, NULL);
    else
        return false;
    return isfinite(*number);
}

static void append_float(buffer *out, double value)
{
    if (isfinite(value))
        text_append_double(out, value);
    else if (isnan(value))
        buffer_append_text(out, "NaN");
    else
        buffer_append_text(out, value > 0 ? "Infinity" : "-Infinity");
}

void cell_append_text(buffer *out, cell value)
{
    switch (value.kind) {
    case CELL_NULL:
        break;
    case CELL_BOOLEAN:
        buffer_append_text(out, value.integer ? "true" : "false");
        break;
    case CELL_INTEGER:
        digits_append_integer(out, value.integer);
        break;
    case CELL_FLOAT:
        append_float(out, value.real);
        break;
    case CELL_TEXT:
        buffer_append(out, value.text, value.size);
        break;
    case CELL_BINARY:
        buffer_append_text(out, "\\x");
        text_append_hex(out, value.text, value.size);
        break;
    }
}

json_t *cell_to_json(cell value)
{
    if (value.kind == CELL_NULL)
        return json_null();
    if (value.kind == CELL_BOOLEAN)
        return json_boolean(value.integer);
    if (value.kind == CELL_INTEGER && value.integer >= -JSON_INTEGER_MAX &&
        value.integer <= JSON_INTEGER_MAX)
        return json_integer(value.integer);
    if (value.kind == CELL_FLOAT && isfinite(value.real))
        return json_real(value.real);
    AUTO_BUFFER buffer text = {0};
    cell_append_text(&text, value);
    return json_text(text.data, text.size);
}

json_t *table_rows_to_json(const table *self, size_t limit)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < self->row_count && row < limit; row++) {
        json_t *cells = json_array();
        for (size_t column = 0; column < self->column_count; column++)
            json_array_append_new(cells, cell_to_json(table_cell(self, row, column)));
        json_array_append_new(rows, cells);
    }
    return rows;
}
