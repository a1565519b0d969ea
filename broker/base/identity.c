#include "broker/base/identity.h"
#include "common/json.h"
#include "common/text.h"
#include <ctype.h>
#include <string.h>

enum {
    GROUPS_MAX = 256,
    ATTRIBUTES_MAX = 32,
    ATTRIBUTE_NAME_MAX_BYTES = 48,
    ATTRIBUTE_MAX_BYTES = 1024,
};

static const shape_field identity_fields[] = {
    {"tenant", AS_CHARS(identity, tenant)},
    {"user", AS_CHARS(identity, user)},
    {"admin", AS_FLAG(identity, admin)},
    {"owner", AS_FLAG(identity, owner)},
    {"spans_tenants", AS_FLAG(identity, spans_tenants)},
    {"key", AS_CHARS(identity, key_hash.hex)},
    {"groups", AS_JSON(identity, groups)},
    {"attributes", AS_OBJECT(identity, attributes)},
    {"narrowed", AS_FLAG(identity, is_narrowed)},
    {"signed_in", AS_FLAG(identity, is_signed_in)},
};
const shape identity_shape = {SHAPE_OF(identity, identity_fields)};

void identity_copy(identity *out, const identity *from)
{
    *out = *from;
    json_incref(out->groups);
    json_incref(out->attributes);
}

void identity_release(identity *self)
{
    json_decref(self->groups);
    json_decref(self->attributes);
    *self = (identity){0};
}

bool identity_is_in(const identity *self, const char *group)
{
    size_t index;
    json_t *name;
    json_array_foreach (self->groups, index, name)
        if (text_equal(json_string_value(name), group))
            return true;
    return false;
}

bool identity_is_same_person(const identity *self, const identity *other)
{
    bool have_none = json_object_size(self->attributes) + json_object_size(other->attributes) == 0;
    return text_equal(self->user, other->user) &&
           (have_none || json_equal(self->attributes, other->attributes));
}

static void replace(json_t **held, json_t *with)
{
    json_incref(with);
    json_decref(*held);
    *held = with;
}

static bool check_own(const identity *self, const json_t *groups, const json_t *attributes,
                      failure *why)
{
    if (json_object_size(attributes) > 0)
        return fail(why, KIND_UNAUTHORIZED,
                    "acting with other attributes needs the right admin, which %s lacks",
                    self->user);
    size_t index;
    json_t *name;
    json_array_foreach (groups, index, name)
        if (!identity_is_in(self, json_string_value(name)))
            return fail(why, KIND_UNAUTHORIZED,
                        "acting as the group %s needs membership of it or the right admin, and %s "
                        "has neither",
                        json_string_value(name), self->user);
    return true;
}

bool identity_narrow(identity *self, json_t *groups, json_t *attributes, failure *why)
{
    if (!membership_check(groups, attributes, why) ||
        (!self->admin && !check_own(self, groups, attributes, why)))
        return false;
    replace(&self->groups, groups);
    if (self->admin)
        replace(&self->attributes, attributes);
    self->admin = false;
    self->spans_tenants = false;
    self->is_narrowed = true;
    return true;
}

json_t *identity_for_worker(const identity *self)
{
    return json_pack("{sssO*}", "user", self->user, "attributes", self->attributes);
}

static bool is_one_line(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (iscntrl((unsigned char)text[i]))
            return false;
    return true;
}

static bool check_group(const char *name, size_t size, failure *why)
{
    return (size > 0 && size <= GROUP_MAX_BYTES && is_one_line(name, size) && *name != ' ' &&
            name[size - 1] != ' ') ||
           fail(why, KIND_INVALID_REQUEST,
                "a group's name is one line of 1 to %d bytes, with no space at either end",
                GROUP_MAX_BYTES);
}

bool group_check(const char *name, failure *why)
{
    return check_group(name, name ? strlen(name) : 0, why);
}

/* PostgreSQL ignores case in a setting's name, so two names must not differ only in that. */
static bool check_attribute(const char *name, const json_t *value, failure *why)
{
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (size == 0 || size > ATTRIBUTE_NAME_MAX_BYTES || name[size] || isdigit((unsigned char)*name))
        return fail(why, KIND_INVALID_REQUEST,
                    "'%.100s' cannot name an attribute: use up to %d lower-case letters, digits "
                    "and _, and no digit first",
                    name, ATTRIBUTE_NAME_MAX_BYTES);
    return (json_is_string(value) && json_string_length(value) <= ATTRIBUTE_MAX_BYTES &&
            is_one_line(json_string_value(value), json_string_length(value))) ||
           fail(why, KIND_INVALID_REQUEST,
                "the attribute %s must be one line of text, of at most %d bytes", name,
                ATTRIBUTE_MAX_BYTES);
}

bool membership_check(const json_t *groups, const json_t *attributes, failure *why)
{
    if (groups && (!json_is_array(groups) || json_array_size(groups) > GROUPS_MAX))
        return fail(why, KIND_INVALID_REQUEST, "\"groups\" must be a list of at most %d names",
                    GROUPS_MAX);
    if (attributes &&
        (!json_is_object(attributes) || json_object_size(attributes) > ATTRIBUTES_MAX))
        return fail(why, KIND_INVALID_REQUEST,
                    "\"attributes\" must be an object of at most %d texts", ATTRIBUTES_MAX);
    size_t index;
    json_t *value;
    json_array_foreach (groups, index, value)
        if (!check_group(json_string_value(value), json_string_length(value), why))
            return false;
    const char *name;
    json_object_foreach ((json_t *)attributes, name, value)
        if (!check_attribute(name, value, why))
            return false;
    return true;
}
