#include "client/acting.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <string.h>

bool attribute_assign(json_t *attributes, const char *assignment, failure *why)
{
    const char *equals = strchr(assignment, '=');
    if (!equals || !text_is_utf8(assignment, strlen(assignment)))
        return fail(why, KIND_INVALID_REQUEST, "an attribute is written NAME=VALUE, not \"%.100s\"",
                    assignment);
    AUTO_FREE char *name = text_copy_size(assignment, (size_t)(equals - assignment));
    if (field(attributes, name))
        return fail(why, KIND_INVALID_REQUEST, "the attribute %.100s is given twice", name);
    field_set_text(attributes, name, equals + 1);
    return true;
}

bool acting_from_settings(json_t **acting, failure *why)
{
    *acting = NULL;
    if (!setting_text("as") && !setting_text("as_attributes"))
        return true;
    json_auto_t *made = json_pack("{s[]s{}}", "groups", "attributes");
    AUTO_FREE char *groups = text_copy(setting_text("as"));
    for (char *rest = groups, *name; (name = strsep(&rest, ","));)
        json_array_append_new(field(made, "groups"), json_text(name, strlen(name)));
    AUTO_FREE char *attributes = text_copy(setting_text("as_attributes"));
    for (char *rest = attributes, *assignment; (assignment = strsep(&rest, ","));)
        if (!attribute_assign(field(made, "attributes"), assignment, why))
            return false;
    *acting = json_incref(made);
    return true;
}
