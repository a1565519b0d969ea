#include "common/json.h"
#include "common/digits.h"
#include "common/memory.h"
#include "common/text.h"
#include <math.h>
#include <string.h>

json_t *field(const json_t *object, const char *name)
{
    json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

const char *field_text(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

const char *field_text_or(const json_t *object, const char *name, const char *fallback)
{
    const char *text = field_text(object, name);
    return text ? text : fallback;
}

int64_t field_integer(const json_t *object, const char *name, int64_t fallback)
{
    const json_t *value = json_object_get(object, name);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

double field_number(const json_t *object, const char *name, double fallback)
{
    const json_t *value = json_object_get(object, name);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

bool field_flag(const json_t *object, const char *name)
{
    return field_flag_or(object, name, false);
}

bool field_flag_or(const json_t *object, const char *name, bool fallback)
{
    const json_t *value = json_object_get(object, name);
    return json_is_boolean(value) ? json_is_true(value) : fallback;
}

/* In libaskq, Jansson has its host's allocator, which may fail. */
static void field_take(json_t *object, const char *name, json_t *value)
{
    memory_require(value);
    size_t size = name ? strlen(name) : 0;
    if (!json_is_object(object) || !name || !text_is_utf8(name, size) || value == object)
        json_decref(value);
    else if (json_object_setn_new_nocheck(object, name, size, value) != 0)
        memory_require(NULL);
}

void field_set_text(json_t *object, const char *name, const char *text)
{
    field_take(object, name, text ? json_text(text, strlen(text)) : json_null());
}

void field_set_integer(json_t *object, const char *name, int64_t value)
{
    field_take(object, name, json_integer(value));
}

void field_set_number(json_t *object, const char *name, double value)
{
    field_take(object, name, isfinite(value) ? json_real(value) : json_null());
}

void field_set_flag(json_t *object, const char *name, bool value)
{
    field_take(object, name, json_boolean(value));
}

void field_set(json_t *object, const char *name, json_t *value)
{
    field_take(object, name, value ? json_incref(value) : json_null());
}

void fields_copy(json_t *to, const json_t *from, const char *const *names)
{
    for (; *names; names++) {
        json_t *value = field(from, *names);
        if (value)
            field_set(to, *names, value);
    }
}

json_t *fields_merged(json_t *base, json_t *changes)
{
    json_t *merged = base ? json_copy(base) : json_object();
    const char *name;
    json_t *value;
    json_object_foreach (changes, name, value)
        if (json_is_null(value))
            json_object_del(merged, name);
        else
            field_set(merged, name, value);
    return merged;
}

json_t *json_text(const char *text, size_t size)
{
    if (text_is_utf8(text, size))
        return memory_require(json_stringn_nocheck(size ? text : "", size));
    AUTO_BUFFER buffer mended = {0};
    text_append_utf8(&mended, text, size);
    return memory_require(json_stringn_nocheck(mended.data, mended.size));
}

static void append_escape(buffer *out, unsigned char character)
{
    if (character == '"' || character == '\\')
        buffer_printf(out, "\\%c", character);
    else if (character == '\n')
        buffer_append_text(out, "\\n");
    else if (character == '\t')
        buffer_append_text(out, "\\t");
    else
        buffer_printf(out, "\\u%04x", character);
}

void json_append_string(buffer *out, const char *text, size_t size)
{
    buffer_append_char(out, '"');
    size_t plain_from = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char character = (unsigned char)text[i];
        if (character >= ' ' && character != '"' && character != '\\')
            continue;
        buffer_append(out, text + plain_from, i - plain_from);
        append_escape(out, character);
        plain_from = i + 1;
    }
    buffer_append(out, text + plain_from, size - plain_from);
    buffer_append_char(out, '"');
}

void json_append_text(buffer *out, const char *before, const char *text)
{
    buffer_append_text(out, before);
    size_t size = strlen(text);
    if (text_is_utf8(text, size)) {
        json_append_string(out, text, size);
        return;
    }
    json_auto_t *mended = json_text(text, size);
    json_append(out, mended);
}

static void append_object(buffer *out, const json_t *object)
{
    const char *separator = "";
    const char *name;
    json_t *value;
    buffer_append_char(out, '{');
    json_object_foreach ((json_t *)object, name, value) {
        buffer_append_text(out, separator);
        json_append_string(out, name, strlen(name));
        buffer_append_text(out, ": ");
        json_append(out, value);
        separator = ", ";
    }
    buffer_append_char(out, '}');
}

static void append_array(buffer *out, const json_t *array)
{
    buffer_append_char(out, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i > 0)
            buffer_append_text(out, ", ");
        json_append(out, json_array_get(array, i));
    }
    buffer_append_char(out, ']');
}

void json_append(buffer *out, const json_t *value)
{
    switch (value ? json_typeof(value) : JSON_NULL) {
    case JSON_OBJECT:
        append_object(out, value);
        break;
    case JSON_ARRAY:
        append_array(out, value);
        break;
    case JSON_STRING:
        json_append_string(out, json_string_value(value), json_string_length(value));
        break;
    case JSON_INTEGER:
        digits_append_integer(out, json_integer_value(value));
        break;
    case JSON_REAL:
        text_append_double(out, json_real_value(value));
        break;
    case JSON_TRUE:
        buffer_append_text(out, "true");
        break;
    case JSON_FALSE:
        buffer_append_text(out, "false");
        break;
    case JSON_NULL:
        buffer_append_text(out, "null");
        break;
    }
}
