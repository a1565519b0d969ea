#include "common/memory.h"
#include "common/text.h"
#include "proto/pack.h"
#include "proto/table.h"
#include "proto/table_layout.h"
#include <stdlib.h>
#include <string.h>

typedef struct {
    buffer name;
    column_type type;
    char meaning[MEANING_MAX_BYTES + 1];
    unsigned kinds_seen; /* a bit for each cell_kind */
    buffer strips[STRIP_COUNT];
} column_draft;

struct table_builder {
    column_draft *columns;
    size_t column_count;
    size_t next_column;
    size_t row_count;
    size_t size;
};

table_builder *table_builder_new(size_t column_count)
{
    table_builder *self = NEW(table_builder);
    self->columns = memory_new(column_count, sizeof *self->columns);
    self->column_count = column_count;
    return self;
}

table_builder *table_builder_like(const table *model)
{
    table_builder *self = table_builder_new(table_column_count(model));
    for (size_t column = 0; column < self->column_count; column++) {
        table_builder_set_column(self, column, table_column_name(model, column),
                                 table_column_type(model, column));
        table_builder_set_meaning(self, column, table_column_meaning(model, column));
    }
    return self;
}

void table_builder_destroy(table_builder **self)
{
    if (!*self)
        return;
    for (size_t i = 0; i < (*self)->column_count; i++) {
        buffer_release(&(*self)->columns[i].name);
        for (int strip = 0; strip < STRIP_COUNT; strip++)
            buffer_release(&(*self)->columns[i].strips[strip]);
    }
    free((*self)->columns);
    free(*self);
    *self = NULL;
}

void table_builder_set_column(table_builder *self, size_t column, const char *name,
                              column_type type)
{
    assert(column < self->column_count);
    buffer mended = {0};
    text_append_utf8(&mended, name, strlen(name));
    buffer_release(&self->columns[column].name);
    self->columns[column].name = mended;
    self->columns[column].type = type;
}

void table_builder_set_meaning(table_builder *self, size_t column, const char *meaning)
{
    assert(column < self->column_count && strlen(meaning) <= MEANING_MAX_BYTES);
    memcpy(self->columns[column].meaning, meaning, strlen(meaning) + 1);
}

column_type table_builder_observed_type(const table_builder *self, size_t column,
                                        column_type if_empty)
{
    switch (self->columns[column].kinds_seen & ~(1U << CELL_NULL)) {
    case 0:
        return if_empty;
    case 1U << CELL_BOOLEAN:
        return COLUMN_BOOLEAN;
    case 1U << CELL_INTEGER:
        return COLUMN_INTEGER;
    case 1U << CELL_FLOAT:
        return COLUMN_FLOAT;
    case 1U << CELL_TEXT:
        return COLUMN_TEXT;
    case 1U << CELL_BINARY:
        return COLUMN_BINARY;
    default:
        return COLUMN_MIXED;
    }
}

static stored_value store_text(buffer *text, cell value)
{
    size_t offset = text->size;
    if (value.kind == CELL_TEXT)
        text_append_utf8(text, value.text, value.size);
    else
        buffer_append(text, value.text, value.size);
    assert(text->size < UINT32_MAX);
    stored_value stored = {.span = {(uint32_t)offset, (uint32_t)(text->size - offset)}};
    buffer_append_char(text, '\0');
    return stored;
}

/* This runs for every cell, and a fixed size lets the compiler turn the copy into one move. */
static inline void append_fixed(buffer *strip, const void *data, size_t size)
{
    if (strip->size + size >= strip->capacity)
        buffer_reserve(strip, size);
    memcpy(strip->data + strip->size, data, size);
    strip->size += size;
}

void table_builder_add(table_builder *self, cell value)
{
    column_draft *column = &self->columns[self->next_column];
    stored_value stored = {0};
    switch (value.kind) {
    case CELL_NULL:
        break;
    case CELL_BOOLEAN:
        stored.integer = value.integer != 0;
        break;
    case CELL_INTEGER:
        stored.integer = value.integer;
        break;
    case CELL_FLOAT:
        stored.real = value.real;
        break;
    case CELL_TEXT:
    case CELL_BINARY:
        stored = store_text(&column->strips[STRIP_TEXT], value);
        self->size += stored.span.size + 1;
        break;
    }
    uint8_t kind = (uint8_t)value.kind;
    append_fixed(&column->strips[STRIP_KINDS], &kind, sizeof kind);
    append_fixed(&column->strips[STRIP_VALUES], &stored, sizeof stored);
    column->kinds_seen |= 1U << kind;
    self->size += sizeof kind + sizeof stored;
    if (++self->next_column == self->column_count) {
        self->next_column = 0;
        self->row_count++;
    }
}

size_t table_builder_size(const table_builder *self)
{
    return self->size;
}

static void drop_last_cell(column_draft *column)
{
    buffer *kinds = &column->strips[STRIP_KINDS];
    buffer *values = &column->strips[STRIP_VALUES];
    stored_value last;
    values->size -= sizeof last;
    memcpy(&last, values->data + values->size, sizeof last);
    if (kinds->data[--kinds->size] >= CELL_TEXT)
        buffer_truncate(&column->strips[STRIP_TEXT], last.span.offset);
}

static void pack_text(msgpack_packer *packer, const char *text)
{
    msgpack_pack_str_with_body(packer, text, strlen(text));
}

static void pack_shape(msgpack_packer *packer, const table_builder *self, bool truncated)
{
    pack_text(packer, "columns");
    msgpack_pack_array(packer, self->column_count);
    for (size_t i = 0; i < self->column_count; i++)
        pack_text(packer, buffer_text(&self->columns[i].name));
    pack_text(packer, "types");
    msgpack_pack_array(packer, self->column_count);
    for (size_t i = 0; i < self->column_count; i++)
        pack_text(packer, column_type_name(self->columns[i].type));
    pack_text(packer, "row_count");
    msgpack_pack_uint64(packer, self->row_count);
    pack_text(packer, "truncated");
    if (truncated)
        msgpack_pack_true(packer);
    else
        msgpack_pack_false(packer);
}

static bool has_meanings(const table_builder *self)
{
    for (size_t i = 0; i < self->column_count; i++)
        if (self->columns[i].meaning[0])
            return true;
    return false;
}

static void pack_meanings(msgpack_packer *packer, const table_builder *self)
{
    pack_text(packer, "meanings");
    msgpack_pack_array(packer, self->column_count);
    for (size_t i = 0; i < self->column_count; i++)
        pack_text(packer, self->columns[i].meaning);
}

static void pack_data(msgpack_packer *packer, table_builder *self, bool keeps_memory)
{
    pack_text(packer, "data");
    msgpack_pack_array(packer, self->column_count);
    for (size_t i = 0; i < self->column_count; i++) {
        msgpack_pack_array(packer, STRIP_COUNT);
        for (int strip = 0; strip < STRIP_COUNT; strip++) {
            buffer *content = &self->columns[i].strips[strip];
            msgpack_pack_bin_with_body(packer, buffer_text(content), content->size);
            if (keeps_memory)
                buffer_truncate(content, 0);
            else
                buffer_release(content);
        }
    }
}

static bytes *encode(table_builder *self, bool truncated, bool goes_on)
{
    enum { FIELD_COUNT = 5, FRAMING_BYTES_PER_COLUMN = 128 };
    buffer encoded = {0};
    buffer_reserve(&encoded, self->size + FRAMING_BYTES_PER_COLUMN * self->column_count);
    msgpack_packer packer = pack_into(&encoded);
    msgpack_pack_map(&packer, FIELD_COUNT + has_meanings(self));
    if (has_meanings(self))
        pack_meanings(&packer, self);
    pack_shape(&packer, self, truncated);
    pack_data(&packer, self, goes_on);
    return bytes_from_buffer(&encoded);
}

bytes *table_builder_take_rows(table_builder *self)
{
    assert(self->next_column == 0);
    bytes *rows = encode(self, false, true);
    self->row_count = 0;
    self->size = 0;
    return rows;
}

bytes *table_builder_finish(table_builder **self, bool truncated)
{
    for (size_t i = 0; i < (*self)->next_column; i++)
        drop_last_cell(&(*self)->columns[i]);
    bytes *rows = encode(*self, truncated, false);
    table_builder_destroy(self);
    return rows;
}
