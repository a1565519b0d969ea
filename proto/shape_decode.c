/* From JSON values to structs, with the messages for what is wrong with them. */
#include "common/text.h"
#include "proto/pack.h"
#include "proto/shape_member.h"
#include <assert.h>

enum { WARNINGS_MAX = 16, SHOWN_NAME_MAX_BYTES = 64 };

/* Where a value is. It lives on the stack, and becomes text only for a message. */
typedef struct place {
    const struct place *outer; /* NULL for the whole value */
    const char *name;          /* NULL for an item of a list */
    size_t index;
} place;

typedef struct {
    shape_rules rules;
    failure *why;
} decoder;

static void append_path(buffer *out, const place *at)
{
    if (at->outer)
        append_path(out, at->outer);
    if (at->name)
        buffer_printf(out, "%s%.*s", out->size ? "." : "", SHOWN_NAME_MAX_BYTES, at->name);
    else if (at->outer)
        buffer_printf(out, "[%zu]", at->index);
}

/* Returns false. Under lenient rules the caller then goes on without the value. */
static bool refuse(const decoder *self, const place *at, const char *verb, const char *detail)
{
    if (self->rules.lenient)
        return false;
    AUTO_BUFFER buffer path = {0};
    append_path(&path, at);
    if (path.size == 0)
        fail(self->why, self->rules.kind, "the value %s%s", verb, detail);
    else if (self->rules.noun)
        fail(self->why, self->rules.kind, "the %s %s %s%s", self->rules.noun, path.data, verb,
             detail);
    else
        fail(self->why, self->rules.kind, "\"%s\" %s%s", path.data, verb, detail);
    return failure_explain(self->why, CAUSE_INVALID_FIELD, buffer_text(&path));
}

static void append_range(buffer *out, const char *noun, const shape_field *row)
{
    if (row->max != 0)
        buffer_printf(out, "%s from %.16g to %.16g", noun, row->min, row->max);
    else if (row->min >= 0)
        buffer_printf(out, "%s, %.16g or more", noun, row->min);
    else
        buffer_append_text(out, noun);
}

static void append_choices(buffer *out, const char *const *choices)
{
    for (const char *const *choice = choices; *choice; choice++) {
        if (choice > choices)
            buffer_append_text(out, choice[1] ? ", " : " or ");
        buffer_append_text(out, *choice);
    }
}

static const char *const expectations[] = {
    [SHAPE_FLAG] = "true or false",
    [SHAPE_INTEGER] = "a whole number",
    [SHAPE_NUMBER] = "a number",
    [SHAPE_TEXT] = "text with no NUL in it",
    [SHAPE_CHARS] = "text with no NUL in it",
    [SHAPE_OBJECT] = "a JSON object",
    [SHAPE_FAILURE] = "a JSON object",
    [SHAPE_TEXTS] = "a list of strings",
    [SHAPE_STRUCTS] = "a list of objects",
};

static bool refuse_value(const decoder *self, const place *at, const shape_field *row)
{
    AUTO_BUFFER buffer expected = {0};
    if (row->expected)
        buffer_append_text(&expected, row->expected);
    else if (row->type == SHAPE_CHOICE)
        append_choices(&expected, row->choices);
    else if (row->type == SHAPE_INTEGER || row->type == SHAPE_NUMBER)
        append_range(&expected, expectations[row->type], row);
    else
        buffer_append_text(&expected, expectations[row->type]);
    return refuse(self, at, "must be ", expected.data);
}

static bool check_size(const decoder *self, const place *at, const shape_field *row, size_t size,
                       const char *unit)
{
    bool is_bound = !self->rules.lenient || row->type == SHAPE_CHARS;
    if (!is_bound || row->max == 0 || (double)size <= row->max)
        return true;
    AUTO_FREE char *limit = text_format("%.0f %s", row->max, unit);
    return refuse(self, at, "is longer than the limit of ", limit);
}

static bool is_in_range(const decoder *self, const shape_field *row, const json_t *value)
{
    double number = json_number_value(value);
    return self->rules.lenient || (number >= row->min && (row->max == 0 || number <= row->max));
}

static bool is_text(const decoder *self, const json_t *value)
{
    return json_is_string(value) &&
           (self->rules.lenient || strlen(json_string_value(value)) == json_string_length(value));
}

/* -1 for none. */
static int choice_of(const shape_field *row, const char *name)
{
    for (int i = 0; row->choices[i]; i++)
        if (strcmp(row->choices[i], name) == 0)
            return i;
    return -1;
}

static bool is_texts(const decoder *self, const json_t *value)
{
    for (size_t i = 0; !self->rules.lenient && i < json_array_size(value); i++)
        if (!is_text(self, json_array_get(value, i)))
            return false;
    return json_is_array(value);
}

static bool fits(const decoder *self, const shape_field *row, const json_t *value)
{
    switch (row->type) {
    case SHAPE_FLAG:
        return json_is_boolean(value);
    case SHAPE_INTEGER:
        return json_is_integer(value) && is_in_range(self, row, value);
    case SHAPE_NUMBER:
        return json_is_number(value) && is_in_range(self, row, value);
    case SHAPE_CHOICE:
        return is_text(self, value) && choice_of(row, json_string_value(value)) >= 0;
    case SHAPE_TEXT:
    case SHAPE_CHARS:
        return is_text(self, value);
    case SHAPE_OBJECT:
    case SHAPE_FAILURE:
        return json_is_object(value);
    case SHAPE_TEXTS:
        return is_texts(self, value);
    case SHAPE_STRUCTS:
        return json_is_array(value);
    case SHAPE_JSON:
    case SHAPE_STRUCT: /* decode_struct checks these two */
    case SHAPE_OPTIONAL:
        break;
    }
    return true;
}

static bool decode_struct(const decoder *self, const place *at, const shape *of, json_t *from,
                          void *out);

static bool decode_optional(const decoder *self, const place *at, const shape *of, json_t *from,
                            void *member)
{
    void *made = memory_new(1, of->size);
    if (!decode_struct(self, at, of, from, made)) {
        free(made);
        return false;
    }
    pointer_write(member, made);
    return true;
}

static void decode_texts(const json_t *from, text_list *out)
{
    for (size_t i = 0; i < json_array_size(from); i++) {
        const char *text = json_string_value(json_array_get(from, i));
        if (text)
            text_list_add(out, text);
    }
}

static bool decode_structs(const decoder *self, const place *at, const shape *item,
                           const json_t *from, void *member)
{
    any_list list = {0};
    bool decoded = true;
    for (size_t i = 0; decoded && i < json_array_size(from); i++) {
        list.items = list_grow(list.items, list.count, item->size);
        if (decode_struct(self, &(place){at, NULL, i}, item, json_array_get(from, i),
                          list.items + list.count * item->size))
            list.count++;
        else
            decoded = self->rules.lenient;
    }
    list_write(member, list);
    return decoded;
}

static bool decode_member(const decoder *self, const place *at, const shape_field *row,
                          json_t *value, void *member)
{
    if (!fits(self, row, value))
        return refuse_value(self, at, row);
    if (json_is_string(value) && !check_size(self, at, row, json_string_length(value), "bytes"))
        return false;
    if (json_is_array(value) && !check_size(self, at, row, json_array_size(value), "items"))
        return false;

    switch (row->type) {
    case SHAPE_FLAG:
        *(bool *)member = json_is_true(value);
        break;
    case SHAPE_INTEGER:
        *(int64_t *)member = json_integer_value(value);
        break;
    case SHAPE_NUMBER:
        *(double *)member = json_number_value(value);
        break;
    case SHAPE_CHOICE:
        *(int *)member = choice_of(row, json_string_value(value));
        break;
    case SHAPE_TEXT:
        *(char **)member = text_copy_size(json_string_value(value), json_string_length(value));
        break;
    case SHAPE_CHARS:
        memcpy(member, json_string_value(value), json_string_length(value) + 1);
        break;
    case SHAPE_JSON:
    case SHAPE_OBJECT:
        *(json_t **)member = json_incref(value);
        break;
    case SHAPE_FAILURE:
        *(failure **)member = NEW(failure);
        failure_from_json(*(failure **)member, value);
        break;
    case SHAPE_STRUCT:
        return decode_struct(self, at, row->inner, value, member);
    case SHAPE_OPTIONAL:
        return decode_optional(self, at, row->inner, value, member);
    case SHAPE_TEXTS:
        decode_texts(value, member);
        break;
    case SHAPE_STRUCTS:
        return decode_structs(self, at, row->inner, value, member);
    }
    return true;
}

static bool decode_field(const decoder *self, const place *at, const shape_field *row,
                         json_t *value, void *out)
{
    static const decoder forgiving = {.rules.lenient = true};
    void *member = member_at(out, row->offset);
    return decode_member(row->is_stored ? &forgiving : self, at, row, value, member) ||
           row->is_stored;
}

static bool report_unknown(const decoder *self, const place *at, const shape *of)
{
    json_t *warnings = self->rules.warnings;
    if (!self->rules.refuses_unknown && (!warnings || json_array_size(warnings) >= WARNINGS_MAX))
        return true;

    const char *known[SHAPE_FIELDS_MAX + 1] = {0};
    for (size_t i = 0; i < of->field_count; i++)
        known[i] = of->fields[i].name;
    const char *nearest = text_nearest(at->name, known);
    AUTO_BUFFER buffer path = {0};
    append_path(&path, at);
    AUTO_BUFFER buffer text = {0};
    buffer_printf(&text, "the %s \"%s\" is unknown%s",
                  self->rules.noun ? self->rules.noun : "field", buffer_text(&path),
                  self->rules.refuses_unknown ? "" : " and has no effect");
    if (nearest)
        buffer_printf(&text, "; did you mean \"%s\"?", nearest);

    if (self->rules.refuses_unknown) {
        fail(self->why, self->rules.kind, "%s", text.data);
        return failure_explain(self->why, CAUSE_UNKNOWN_FIELD, buffer_text(&path));
    }
    json_array_append_new(warnings, notice_new("unknown_field", "%s", text.data));
    return true;
}

static const shape_field *find_field(const shape *of, const char *name)
{
    for (const shape_field *row = of->fields; row < of->fields + of->field_count; row++)
        if (row->name[0] == name[0] && strcmp(row->name, name) == 0)
            return row;
    return NULL;
}

static bool decode_fields(const decoder *self, const place *at, const shape *of, json_t *from,
                          void *out)
{
    uint64_t given = 0;
    const char *name;
    json_t *value;
    json_object_foreach (from, name, value) {
        if (json_is_null(value))
            continue;
        place inside = {at, name, 0};
        const shape_field *row = find_field(of, name);
        bool decoded =
            row ? decode_field(self, &inside, row, value, out) : report_unknown(self, &inside, of);
        if (!decoded && !self->rules.lenient)
            return false;
        if (row)
            given |= UINT64_C(1) << (row - of->fields);
    }
    for (size_t i = 0; !self->rules.lenient && i < of->field_count; i++)
        if (of->fields[i].required && !(given >> i & 1))
            return refuse(self, &(place){at, of->fields[i].name, 0}, "is missing", "");
    return true;
}

static bool decode_struct(const decoder *self, const place *at, const shape *of, json_t *from,
                          void *out)
{
    shape_init(of, out);
    if (from && !json_is_object(from))
        return refuse(self, at, "must be ", "a JSON object");
    if (!decode_fields(self, at, of, from, out)) {
        shape_release(of, out);
        return false;
    }
    if (of->keeps_original)
        *(json_t **)member_at(out, of->original_offset) = json_incref(from);
    return true;
}

bool shape_decode(const shape *self, const json_t *from, void *out, shape_rules rules, failure *why)
{
    assert(rules.lenient ? !rules.refuses_unknown : why != NULL);
    if (!rules.kind)
        rules.kind = KIND_INVALID_REQUEST;
    return decode_struct(&(decoder){rules, why}, &(place){.name = rules.name}, self, (json_t *)from,
                         out) ||
           rules.lenient;
}

bool shape_unpack(const shape *self, const void *data, size_t size, void *out, shape_rules rules,
                  failure *why)
{
    json_auto_t *document = unpack_document(data, size, why);
    if (document)
        return shape_decode(self, document, out, rules, why);
    shape_init(self, out);
    return false;
}
