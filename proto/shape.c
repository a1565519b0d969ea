/* The lives of structs and lists: defaults, copies and freeing. */
#include "common/text.h"
#include "proto/shape_member.h"
#include <assert.h>
#include <stdlib.h>

void *list_grow(void *items, size_t count, size_t item_size)
{
    bool is_full = (count & (count - 1)) == 0; /* capacities are powers of two */
    if (is_full)
        items = memory_resize(items, count ? 2 * count : 1, item_size);
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}

void text_list_add(text_list *self, const char *text)
{
    assert(text);
    *LIST_ADD(self) = text_copy(text);
}

bool text_list_has(const text_list *self, const char *text)
{
    for (size_t i = 0; i < self->count; i++)
        if (text_equal(self->items[i], text))
            return true;
    return false;
}

void text_list_copy(text_list *out, const text_list *from)
{
    *out = (text_list){0};
    for (size_t i = 0; i < from->count; i++)
        text_list_add(out, from->items[i]);
}

void text_list_release(text_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i]);
    free((void *)self->items);
    *self = (text_list){0};
}

void shape_init(const shape *self, void *out)
{
    assert(self->field_count <= SHAPE_FIELDS_MAX);
    memset(out, 0, self->size);
    for (const shape_field *row = self->fields; row < self->fields + self->field_count; row++) {
        void *member = member_at(out, row->offset);
        if (row->type == SHAPE_STRUCT)
            shape_init(row->inner, member);
        else if (row->type == SHAPE_FLAG)
            *(bool *)member = row->fallback != 0;
        else if (row->type == SHAPE_INTEGER)
            *(int64_t *)member = (int64_t)row->fallback;
        else if (row->type == SHAPE_NUMBER)
            *(double *)member = row->fallback;
        else if (row->type == SHAPE_CHOICE)
            *(int *)member = (int)row->fallback;
    }
}

static void release_json(json_t **value)
{
    json_decref(*value);
    *value = NULL;
}

static void release_structs(const shape *item, void *member)
{
    any_list list = list_read(member);
    for (size_t i = 0; i < list.count; i++)
        shape_release(item, list.items + i * item->size);
    free(list.items);
    list_write(member, (any_list){0});
}

static void release_member(const shape_field *row, void *member)
{
    switch (row->type) {
    case SHAPE_FLAG:
    case SHAPE_INTEGER:
    case SHAPE_NUMBER:
    case SHAPE_CHOICE:
    case SHAPE_CHARS:
        break;
    case SHAPE_TEXT:
    case SHAPE_FAILURE:
    case SHAPE_OPTIONAL:
        if (row->inner && pointer_read(member))
            shape_release(row->inner, pointer_read(member));
        free(pointer_read(member));
        pointer_write(member, NULL);
        break;
    case SHAPE_JSON:
    case SHAPE_OBJECT:
        release_json(member);
        break;
    case SHAPE_STRUCT:
        shape_release(row->inner, member);
        break;
    case SHAPE_TEXTS:
        text_list_release(member);
        break;
    case SHAPE_STRUCTS:
        release_structs(row->inner, member);
        break;
    }
}

void shape_release(const shape *self, void *value)
{
    for (const shape_field *row = self->fields; row < self->fields + self->field_count; row++)
        release_member(row, member_at(value, row->offset));
    if (self->keeps_original)
        release_json(member_at(value, self->original_offset));
}

static void *copy_optional(const shape *inner, const void *from)
{
    if (!from)
        return NULL;
    void *copy = memory_new(1, inner->size);
    shape_copy(inner, copy, from);
    return copy;
}

static any_list copy_structs(const shape *item, any_list from)
{
    any_list copy = {0};
    for (; copy.count < from.count; copy.count++) {
        size_t offset = copy.count * item->size;
        copy.items = list_grow(copy.items, copy.count, item->size);
        shape_copy(item, copy.items + offset, from.items + offset);
    }
    return copy;
}

static void copy_member(const shape_field *row, void *out, const void *from)
{
    switch (row->type) {
    case SHAPE_FLAG:
        *(bool *)out = *(const bool *)from;
        break;
    case SHAPE_INTEGER:
        *(int64_t *)out = *(const int64_t *)from;
        break;
    case SHAPE_NUMBER:
        *(double *)out = *(const double *)from;
        break;
    case SHAPE_CHOICE:
        *(int *)out = *(const int *)from;
        break;
    case SHAPE_TEXT:
        *(char **)out = text_copy(pointer_read(from));
        break;
    case SHAPE_CHARS:
        memcpy(out, from, (size_t)row->max + 1);
        break;
    case SHAPE_JSON:
    case SHAPE_OBJECT:
        *(json_t **)out = json_incref(pointer_read(from));
        break;
    case SHAPE_FAILURE:
        *(failure **)out = failure_copy(pointer_read(from));
        break;
    case SHAPE_STRUCT:
        shape_copy(row->inner, out, from);
        break;
    case SHAPE_OPTIONAL:
        pointer_write(out, copy_optional(row->inner, pointer_read(from)));
        break;
    case SHAPE_TEXTS:
        text_list_copy(out, from);
        break;
    case SHAPE_STRUCTS:
        list_write(out, copy_structs(row->inner, list_read(from)));
        break;
    }
}

void shape_copy(const shape *self, void *out, const void *from)
{
    memset(out, 0, self->size);
    for (const shape_field *row = self->fields; row < self->fields + self->field_count; row++)
        copy_member(row, member_at(out, row->offset), member_at(from, row->offset));
    if (self->keeps_original)
        *(json_t **)member_at(out, self->original_offset) = json_incref(original_of(self, from));
}
