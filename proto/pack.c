#include "proto/pack.h"
#include "common/text.h"
#include <limits.h>
#include <string.h>

bool pack_depth_within(const json_t *value, int levels)
{
    if (!json_is_object(value) && !json_is_array(value))
        return true;
    if (levels == 0)
        return false;
    size_t index;
    const char *name;
    json_t *child;
    json_array_foreach (value, index, child)
        if (!pack_depth_within(child, levels - 1))
            return false;
    json_object_foreach ((json_t *)value, name, child)
        if (!pack_depth_within(child, levels - 1))
            return false;
    return true;
}

static int write_to_buffer(void *out, const char *data, size_t size)
{
    /* Most writes are one type byte, for which the general path is several times too long. */
    buffer *packed = out;
    if (size == 1 && packed->size + 1 < packed->capacity) {
        packed->data[packed->size++] = *data;
        packed->data[packed->size] = '\0';
    } else {
        buffer_append(packed, data, size);
    }
    return 0;
}

msgpack_packer pack_into(buffer *out)
{
    return (msgpack_packer){.data = out, .callback = write_to_buffer};
}

static bool pack_value(msgpack_packer *packer, const json_t *value, int levels);

void pack_string(buffer *out, const char *text, size_t size)
{
    /* Most strings are short, with their size in their first byte. */
    enum { SHORT_STRING = 0xA0, SHORT_MAX_BYTES = 31 };
    if (size <= SHORT_MAX_BYTES) {
        buffer_append_char(out, (char)(SHORT_STRING | size));
    } else {
        msgpack_packer packer = pack_into(out);
        msgpack_pack_str(&packer, size);
    }
    buffer_append(out, text, size);
}

static bool pack_object(msgpack_packer *packer, json_t *object, int levels)
{
    msgpack_pack_map(packer, json_object_size(object));
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        pack_string(packer->data, json_object_iter_key(at), json_object_iter_key_len(at));
        if (!pack_value(packer, json_object_iter_value(at), levels))
            return false;
    }
    return true;
}

static bool pack_array(msgpack_packer *packer, const json_t *array, int levels)
{
    size_t count = json_array_size(array);
    msgpack_pack_array(packer, count);
    for (size_t i = 0; i < count; i++)
        if (!pack_value(packer, json_array_get(array, i), levels))
            return false;
    return true;
}

static bool pack_value(msgpack_packer *packer, const json_t *value, int levels)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return levels > 0 && pack_object(packer, (json_t *)value, levels - 1);
    case JSON_ARRAY:
        return levels > 0 && pack_array(packer, value, levels - 1);
    case JSON_STRING:
        pack_string(packer->data, json_string_value(value), json_string_length(value));
        break;
    case JSON_INTEGER:
        msgpack_pack_int64(packer, json_integer_value(value));
        break;
    case JSON_REAL:
        msgpack_pack_double(packer, json_real_value(value));
        break;
    case JSON_TRUE:
        msgpack_pack_true(packer);
        break;
    case JSON_FALSE:
        msgpack_pack_false(packer);
        break;
    case JSON_NULL:
        msgpack_pack_nil(packer);
        break;
    }
    return true;
}

bool pack_append_within(buffer *out, const json_t *value, int levels)
{
    msgpack_packer packer = pack_into(out);
    return pack_value(&packer, value, levels);
}

void pack_append(buffer *out, const json_t *value)
{
    pack_append_within(out, value, INT_MAX);
}

bytes *pack_document(const json_t *value)
{
    buffer packed = {0};
    pack_append(&packed, value);
    return bytes_from_buffer(&packed);
}

/* What follows an item's first byte. */
typedef struct {
    uint8_t count_bytes;     /* a big-endian count comes first */
    uint8_t fixed_bytes;     /* then this many bytes */
    uint8_t items_per_count; /* the count is of bytes if this is 0, and else of items or pairs */
} item_layout;

enum { FIRST_LONG_FORM = 0xC0, FIRST_NEGATIVE_INTEGER = 0xE0 };

static const item_layout long_forms[FIRST_NEGATIVE_INTEGER - FIRST_LONG_FORM] = {
    {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0},             /* nil, unused, booleans */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* binary */
    {1, 1, 0}, {2, 1, 0}, {4, 1, 0},                        /* extensions */
    {0, 4, 0}, {0, 8, 0},                                   /* floats */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* unsigned integers */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* signed integers */
    {0, 2, 0}, {0, 3, 0}, {0, 5, 0}, {0, 9, 0}, {0, 17, 0}, /* short extensions */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* strings */
    {2, 0, 1}, {4, 0, 1}, {2, 0, 2}, {4, 0, 2},             /* arrays and maps */
};

/* Short forms carry their count in the first byte. */
static item_layout layout_of(uint8_t first, uint64_t *count)
{
    *count = 0;
    if (first < 0x80 || first >= FIRST_NEGATIVE_INTEGER)
        return (item_layout){0};
    if (first >= FIRST_LONG_FORM)
        return long_forms[first - FIRST_LONG_FORM];
    bool is_string = first >= 0xA0;
    bool is_array = first >= 0x90;
    *count = first & (is_string ? 0x1F : 0x0F);
    if (is_string)
        return (item_layout){0};
    return (item_layout){.items_per_count = is_array ? 1 : 2};
}

/* msgpack-c reserves memory for any count that it reads, so first make sure that the bytes hold
 * exactly the items that they promise. */
static bool counts_are_honest(const uint8_t *data, size_t size)
{
    uint64_t at = 0;
    for (uint64_t promised = 1; promised > 0; promised--) {
        if (at > size || promised > size - at)
            return false;
        uint64_t count;
        item_layout layout = layout_of(data[at++], &count);
        if (layout.count_bytes > size - at)
            return false;
        for (int i = 0; i < layout.count_bytes; i++)
            count = count << 8 | data[at++];
        at += layout.fixed_bytes + (layout.items_per_count ? 0 : count);
        promised += count * layout.items_per_count;
    }
    return at == size;
}

bool unpack_checked(const void *data, size_t size, msgpack_unpacked *out, failure *why)
{
    size_t offset = 0;
    if (!counts_are_honest(data, size) ||
        msgpack_unpack_next(out, data, size, &offset) != MSGPACK_UNPACK_SUCCESS)
        return fail(why, KIND_INVALID_REQUEST, "not one MessagePack value of at most %d levels",
                    PACK_DEPTH_MAX);
    return true;
}

/* The library gives an empty string no address when nothing of variable length came before it. */
static const char *text_of(const msgpack_object_str *string)
{
    return string->size ? string->ptr : "";
}

/* Jansson's own check of UTF-8 takes several times as long. */
static json_t *unpack_string(const msgpack_object_str *string)
{
    const char *text = text_of(string);
    return text_is_utf8(text, string->size) ? json_stringn_nocheck(text, string->size) : NULL;
}

static json_t *unpack_array(const msgpack_object_array *array)
{
    json_auto_t *result = json_array();
    for (uint32_t i = 0; i < array->size; i++)
        if (json_array_append_new(result, unpack_to_json(&array->ptr[i])) != 0)
            return NULL;
    return json_incref(result);
}

static json_t *unpack_map(const msgpack_object_map *map)
{
    json_auto_t *result = json_object();
    for (uint32_t i = 0; i < map->size; i++) {
        if (map->ptr[i].key.type != MSGPACK_OBJECT_STR)
            return NULL;
        const char *name = text_of(&map->ptr[i].key.via.str);
        size_t size = map->ptr[i].key.via.str.size;
        if (memchr(name, '\0', size) || !text_is_utf8(name, size) ||
            json_object_setn_new_nocheck(result, name, size, unpack_to_json(&map->ptr[i].val)) != 0)
            return NULL;
    }
    bool names_are_distinct = json_object_size(result) == map->size;
    return names_are_distinct ? json_incref(result) : NULL;
}

json_t *unpack_to_json(const msgpack_object *object)
{
    switch (object->type) {
    case MSGPACK_OBJECT_NIL:
        return json_null();
    case MSGPACK_OBJECT_BOOLEAN:
        return json_boolean(object->via.boolean);
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        return object->via.u64 <= INT64_MAX ? json_integer(object->via.i64) : NULL;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return json_integer(object->via.i64);
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        return json_real(object->via.f64);
    case MSGPACK_OBJECT_STR:
        return unpack_string(&object->via.str);
    case MSGPACK_OBJECT_ARRAY:
        return unpack_array(&object->via.array);
    case MSGPACK_OBJECT_MAP:
        return unpack_map(&object->via.map);
    case MSGPACK_OBJECT_BIN:
    case MSGPACK_OBJECT_EXT:
        break;
    }
    return NULL;
}

json_t *unpack_document(const void *data, size_t size, failure *why)
{
    __attribute__((cleanup(msgpack_unpacked_destroy))) msgpack_unpacked unpacked = {0};
    if (!unpack_checked(data, size, &unpacked, why))
        return NULL;
    bool is_map = unpacked.data.type == MSGPACK_OBJECT_MAP;
    json_t *document = is_map ? unpack_to_json(&unpacked.data) : NULL;
    if (!document)
        fail(why, KIND_INVALID_REQUEST, "not a MessagePack map of the values that JSON has");
    return document;
}
