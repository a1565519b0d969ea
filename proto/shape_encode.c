/* From structs to MessagePack, and to JSON values. */
#include "common/json.h"
#include "common/text.h"
#include "proto/pack.h"
#include "proto/shape_member.h"
#include <assert.h>
#include <math.h>

typedef enum { WRITE_NOTHING, WRITE_NULL, WRITE_VALUE } writing;

static bool holds_default(const shape_field *row, const void *member)
{
    switch (row->type) {
    case SHAPE_FLAG:
        return *(const bool *)member == (row->fallback != 0);
    case SHAPE_INTEGER:
        return *(const int64_t *)member == (int64_t)row->fallback;
    case SHAPE_NUMBER:
        return *(const double *)member == row->fallback;
    case SHAPE_CHOICE:
        return *(const int *)member == (int)row->fallback;
    case SHAPE_CHARS:
        return *(const char *)member == '\0';
    case SHAPE_TEXT:
    case SHAPE_JSON:
    case SHAPE_OBJECT:
    case SHAPE_FAILURE:
    case SHAPE_OPTIONAL:
        return pointer_read(member) == NULL;
    case SHAPE_TEXTS:
    case SHAPE_STRUCTS:
        return list_read(member).count == 0;
    case SHAPE_STRUCT:
        break;
    }
    return false;
}

static bool is_pointer(shape_type type)
{
    return type == SHAPE_TEXT || type == SHAPE_JSON || type == SHAPE_OBJECT ||
           type == SHAPE_FAILURE || type == SHAPE_OPTIONAL;
}

static writing writing_of(const shape_field *row, const void *member)
{
    if (!holds_default(row, member))
        return WRITE_VALUE;
    if (row->when_default == DEFAULT_OMITTED && !row->required)
        return WRITE_NOTHING;
    return row->when_default == DEFAULT_AS_NULL || is_pointer(row->type) ? WRITE_NULL : WRITE_VALUE;
}

static double finite_number(const void *member)
{
    assert(isfinite(*(const double *)member));
    return *(const double *)member;
}

static void pack_text(buffer *out, const char *text)
{
    size_t size = strlen(text);
    if (text_is_utf8(text, size)) {
        pack_string(out, text, size);
        return;
    }
    AUTO_BUFFER buffer mended = {0};
    text_append_utf8(&mended, text, size);
    pack_string(out, mended.data, mended.size);
}

static void pack_failure(buffer *out, const failure *why)
{
    json_auto_t *error = failure_to_json(why);
    pack_append(out, error);
}

static void pack_list(const shape_field *row, const void *member, buffer *out)
{
    msgpack_packer packer = pack_into(out);
    any_list list = list_read(member);
    msgpack_pack_array(&packer, list.count);
    for (size_t i = 0; i < list.count; i++)
        if (row->inner)
            shape_pack(row->inner, list.items + i * row->inner->size, out);
        else
            pack_text(out, ((const text_list *)member)->items[i]);
}

static void pack_member(const shape_field *row, const void *member, buffer *out)
{
    msgpack_packer packer = pack_into(out);
    switch (row->type) {
    case SHAPE_FLAG:
        (*(const bool *)member ? msgpack_pack_true : msgpack_pack_false)(&packer);
        break;
    case SHAPE_INTEGER:
        msgpack_pack_int64(&packer, *(const int64_t *)member);
        break;
    case SHAPE_NUMBER:
        msgpack_pack_double(&packer, finite_number(member));
        break;
    case SHAPE_CHOICE:
        pack_text(out, row->choices[*(const int *)member]);
        break;
    case SHAPE_TEXT:
        pack_text(out, pointer_read(member));
        break;
    case SHAPE_CHARS:
        pack_text(out, member);
        break;
    case SHAPE_JSON:
    case SHAPE_OBJECT:
        pack_append(out, pointer_read(member));
        break;
    case SHAPE_FAILURE:
        pack_failure(out, pointer_read(member));
        break;
    case SHAPE_STRUCT:
        shape_pack(row->inner, member, out);
        break;
    case SHAPE_OPTIONAL:
        shape_pack(row->inner, pointer_read(member), out);
        break;
    case SHAPE_TEXTS:
    case SHAPE_STRUCTS:
        pack_list(row, member, out);
        break;
    }
}

void shape_pack(const shape *self, const void *value, buffer *out)
{
    if (original_of(self, value)) {
        pack_append(out, original_of(self, value));
        return;
    }
    assert(self->field_count <= SHAPE_FIELDS_MAX);
    writing writings[SHAPE_FIELDS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < self->field_count; i++) {
        writings[i] = writing_of(&self->fields[i], member_at(value, self->fields[i].offset));
        count += writings[i] != WRITE_NOTHING;
    }
    msgpack_packer packer = pack_into(out);
    msgpack_pack_map(&packer, count);
    for (size_t i = 0; i < self->field_count; i++) {
        const shape_field *row = &self->fields[i];
        if (writings[i] == WRITE_NOTHING)
            continue;
        pack_string(out, row->name, strlen(row->name));
        if (writings[i] == WRITE_NULL)
            msgpack_pack_nil(&packer);
        else
            pack_member(row, member_at(value, row->offset), out);
    }
}

static json_t *text_to_json(const char *text)
{
    return json_text(text, strlen(text));
}

static json_t *list_to_json(const shape_field *row, const void *member)
{
    any_list list = list_read(member);
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++) {
        json_t *item = row->inner ? shape_to_json(row->inner, list.items + i * row->inner->size)
                                  : text_to_json(((const text_list *)member)->items[i]);
        json_array_append_new(array, item);
    }
    return array;
}

static json_t *member_to_json(const shape_field *row, const void *member)
{
    switch (row->type) {
    case SHAPE_FLAG:
        return json_boolean(*(const bool *)member);
    case SHAPE_INTEGER:
        return json_integer(*(const int64_t *)member);
    case SHAPE_NUMBER:
        return json_real(finite_number(member));
    case SHAPE_CHOICE:
        return text_to_json(row->choices[*(const int *)member]);
    case SHAPE_TEXT:
        return text_to_json(pointer_read(member));
    case SHAPE_CHARS:
        return text_to_json(member);
    case SHAPE_JSON:
    case SHAPE_OBJECT:
        return json_incref(pointer_read(member));
    case SHAPE_FAILURE:
        return failure_to_json(pointer_read(member));
    case SHAPE_STRUCT:
        return shape_to_json(row->inner, member);
    case SHAPE_OPTIONAL:
        return shape_to_json(row->inner, pointer_read(member));
    case SHAPE_TEXTS:
    case SHAPE_STRUCTS:
        break;
    }
    return list_to_json(row, member);
}

void shape_add_to_json(const shape *self, const void *value, json_t *object)
{
    if (original_of(self, value)) {
        json_object_update(object, original_of(self, value));
        return;
    }
    for (const shape_field *row = self->fields; row < self->fields + self->field_count; row++) {
        const void *member = member_at(value, row->offset);
        writing what = writing_of(row, member);
        if (what != WRITE_NOTHING)
            json_object_set_new_nocheck(
                object, row->name, what == WRITE_NULL ? json_null() : member_to_json(row, member));
    }
}

json_t *shape_to_json(const shape *self, const void *value)
{
    json_t *object = json_object();
    shape_add_to_json(self, value, object);
    return object;
}
