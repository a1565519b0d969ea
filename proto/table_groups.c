#include "proto/table_groups.h"
#include "common/memory.h"
#include "proto/pack.h"
#include "proto/table.h"
#include "proto/table_layout.h"
#include <stdlib.h>
#include <string.h>

/* The rows [first, end) of one group. */
typedef struct {
    msgpack_unpacked unpacked;
    const msgpack_object_array *columns;
    size_t rows, first, end;
} share;

typedef struct {
    share *items;
    size_t count;
} share_list;

typedef struct {
    size_t start, end;
} text_range;

static void share_list_release(share_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        msgpack_unpacked_destroy(&self->items[i].unpacked);
    free(self->items);
}

static bool is_named(const msgpack_object_kv *pair, const char *name)
{
    return pair->key.type == MSGPACK_OBJECT_STR && pair->key.via.str.size == strlen(name) &&
           memcmp(pair->key.via.str.ptr, name, strlen(name)) == 0;
}

static msgpack_object_bin strip_of(const share *self, size_t column, int strip)
{
    return self->columns->ptr[column].via.array.ptr[strip].via.bin;
}

static bool has_sound_strips(const share *self, size_t column)
{
    const msgpack_object *strips = &self->columns->ptr[column];
    if (strips->type != MSGPACK_OBJECT_ARRAY || strips->via.array.size != STRIP_COUNT)
        return false;
    for (int strip = 0; strip < STRIP_COUNT; strip++)
        if (strips->via.array.ptr[strip].type != MSGPACK_OBJECT_BIN)
            return false;
    return strip_of(self, column, STRIP_KINDS).size == self->rows &&
           strip_of(self, column, STRIP_VALUES).size == self->rows * sizeof(stored_value);
}

static bool share_open(share *self, const bytes *group, failure *why)
{
    const msgpack_object *map = &self->unpacked.data;
    if (!unpack_checked(bytes_data(group), bytes_size(group), &self->unpacked, why) ||
        map->type != MSGPACK_OBJECT_MAP)
        return false;
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (is_named(pair, "data") && pair->val.type == MSGPACK_OBJECT_ARRAY)
            self->columns = &pair->val.via.array;
        if (is_named(pair, "row_count") && pair->val.type == MSGPACK_OBJECT_POSITIVE_INTEGER)
            self->rows = pair->val.via.u64;
    }
    for (size_t column = 0; self->columns && column < self->columns->size; column++)
        if (!has_sound_strips(self, column))
            return false;
    return self->columns != NULL;
}

static size_t smaller(size_t one, size_t other)
{
    return one < other ? one : other;
}

static bool open_shares(share_list *shares, bytes *const *groups, table_cut cut, failure *why)
{
    size_t skip = (size_t)cut.skip;
    size_t wanted = (size_t)cut.count;
    for (size_t i = 0; i < shares->count; i++) {
        share *each = &shares->items[i];
        if (!share_open(each, groups[i], why) ||
            each->columns->size != shares->items[0].columns->size)
            return false;
        each->first = smaller(skip, each->rows);
        each->end = each->first + smaller(wanted, each->rows - each->first);
        skip -= each->first;
        wanted -= each->end - each->first;
    }
    return wanted == 0;
}

static stored_value value_at(const char *values, size_t row)
{
    stored_value stored;
    memcpy(&stored, values + row * sizeof stored, sizeof stored);
    return stored;
}

/* Text cells lie end to end, so the first and the last tell where all are. Offsets that point
 * outside give no text, and table_open then refuses the result. */
static text_range text_of(const share *self, size_t column)
{
    const char *kinds = strip_of(self, column, STRIP_KINDS).ptr;
    const char *values = strip_of(self, column, STRIP_VALUES).ptr;
    size_t size = strip_of(self, column, STRIP_TEXT).size;
    size_t first = self->first;
    size_t end = size > 0 ? self->end : first;
    while (first < end && kinds[first] < CELL_TEXT)
        first++;
    while (first < end && kinds[end - 1] < CELL_TEXT)
        end--;
    if (first == end)
        return (text_range){0};
    stored_value last = value_at(values, end - 1);
    text_range found = {value_at(values, first).span.offset,
                        (size_t)last.span.offset + last.span.size + 1};
    return found.start < found.end && found.end <= size ? found : (text_range){0};
}

static void append_values(buffer *out, const share *self, size_t column, uint32_t shift)
{
    const char *kinds = strip_of(self, column, STRIP_KINDS).ptr + self->first;
    size_t rows = self->end - self->first;
    size_t start = out->size;
    buffer_append(out,
                  strip_of(self, column, STRIP_VALUES).ptr + self->first * sizeof(stored_value),
                  rows * sizeof(stored_value));
    char *values = out->data + start;
    for (size_t row = 0; shift != 0 && row < rows; row++) {
        if (kinds[row] < CELL_TEXT)
            continue;
        stored_value stored = value_at(values, row);
        stored.span.offset += shift;
        memcpy(values + row * sizeof stored, &stored, sizeof stored);
    }
}

static void pack_column(buffer *out, const share_list *shares, size_t column, size_t rows)
{
    const share *end = shares->items + shares->count;
    msgpack_packer packer = pack_into(out);
    msgpack_pack_array(&packer, STRIP_COUNT);
    msgpack_pack_bin(&packer, rows);
    for (const share *each = shares->items; each < end; each++)
        buffer_append(out, strip_of(each, column, STRIP_KINDS).ptr + each->first,
                      each->end - each->first);

    size_t text_size = 0;
    msgpack_pack_bin(&packer, rows * sizeof(stored_value));
    for (const share *each = shares->items; each < end; each++) {
        text_range text = text_of(each, column);
        append_values(out, each, column, (uint32_t)(text_size - text.start));
        text_size += text.end - text.start;
    }

    msgpack_pack_bin(&packer, text_size);
    for (const share *each = shares->items; each < end; each++) {
        text_range text = text_of(each, column);
        buffer_append(out, strip_of(each, column, STRIP_TEXT).ptr + text.start,
                      text.end - text.start);
    }
}

/* What the cut has no word on is kept, so that a newer worker's fields pass through. */
static void pack_member(buffer *out, const msgpack_object_kv *pair, const share_list *shares,
                        table_cut cut)
{
    msgpack_packer packer = pack_into(out);
    msgpack_pack_object(&packer, pair->key);
    if (is_named(pair, "data")) {
        msgpack_pack_array(&packer, shares->items[0].columns->size);
        for (size_t column = 0; column < shares->items[0].columns->size; column++)
            pack_column(out, shares, column, (size_t)cut.count);
    } else if (is_named(pair, "row_count")) {
        msgpack_pack_int64(&packer, cut.count);
    } else if (is_named(pair, "truncated")) {
        pack_append(out, json_boolean(cut.truncated));
    } else if (cut.columns && is_named(pair, "columns")) {
        pack_append(out, cut.columns);
    } else if (cut.types && is_named(pair, "types")) {
        pack_append(out, cut.types);
    } else {
        msgpack_pack_object(&packer, pair->val);
    }
}

/* Room for the cut's share of the bytes, so that the result is rarely moved as it grows. */
static size_t likely_size(const share_list *shares, bytes *const *groups)
{
    enum { SPARE_BYTES = 1024 };
    size_t size = SPARE_BYTES;
    for (size_t i = 0; i < shares->count; i++) {
        const share *each = &shares->items[i];
        if (each->rows > 0)
            size += bytes_size(groups[i]) * (each->end - each->first) / each->rows;
    }
    return size;
}

/* Text is found by offsets of 32 bits. */
static bool likely_too_large(bytes *const *groups, size_t group_count)
{
    size_t size = 0;
    for (size_t i = 0; i < group_count; i++)
        size += bytes_size(groups[i]);
    return size > UINT32_MAX;
}

bytes *table_gather(bytes *const *groups, size_t group_count, table_cut cut, failure *why)
{
    assert(group_count > 0 && cut.skip >= 0 && cut.count >= 0);
    __attribute__((cleanup(share_list_release)))
    share_list shares = {memory_new(group_count, sizeof(share)), group_count};
    if (likely_too_large(groups, group_count)) {
        fail(why, KIND_INVALID_REQUEST, "the rows are over 4 GiB, too much for one table");
        return NULL;
    }
    if (!open_shares(&shares, groups, cut, why)) {
        fail(why, KIND_EXECUTION_FAILED, "a row group of the result is damaged");
        return NULL;
    }
    const msgpack_object_map *last = &shares.items[group_count - 1].unpacked.data.via.map;
    buffer out = {0};
    buffer_reserve(&out, likely_size(&shares, groups));
    msgpack_packer packer = pack_into(&out);
    msgpack_pack_map(&packer, last->size);
    for (uint32_t i = 0; i < last->size; i++)
        pack_member(&out, &last->ptr[i], &shares, cut);
    return bytes_from_buffer(&out);
}
