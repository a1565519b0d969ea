/* askq tenant, quota, key and usage. */
#include "client/acting.h"
#include "client/cli/commands.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"

static json_t *fields_with_limits(const invocation *call)
{
    json_t *fields = invocation_fields(call, "name", NO_NAMES);
    json_t *limits =
        invocation_flags(call, NAMES("questions", "tokens", "connections", "descriptions",
                                     "requests_per_minute", "result_bytes"));
    json_object_set_new(fields, "limits", limits);
    return fields;
}

static json_t *absolute_folders(const json_t *given)
{
    json_t *folders = json_array();
    size_t index;
    json_t *folder;
    json_array_foreach (given, index, folder) {
        if (!text_equal(json_string_value(folder), "none")) {
            AUTO_FREE char *path = path_absolute(json_string_value(folder));
            json_array_append_new(folders, json_string(path));
        }
    }
    return folders;
}

static json_t *tenant_fields(const invocation *call)
{
    json_t *fields = fields_with_limits(call);
    const char *tier = field_text(call->flags, "plan");
    if (tier)
        field_set_text(fields, "plan", text_equal(tier, "none") ? "" : tier);
    if (field(call->flags, "folder"))
        json_object_set_new(fields, "folders", absolute_folders(field(call->flags, "folder")));
    return fields;
}

bool command_tenant_create(invocation *call)
{
    return invocation_change(call, "tenant.create", tenant_fields(call), "Created the tenant");
}

bool command_tenant_set(invocation *call)
{
    return invocation_change(call, "tenant.set", tenant_fields(call), "Changed the tenant");
}

bool command_tenant_list(invocation *call)
{
    return invocation_list(call, "tenant.list", "tenants",
                           NAMES("name", "plan", "limits", "folders"));
}

bool command_quota_set(invocation *call)
{
    return invocation_change(call, "quota.set", fields_with_limits(call), "Set the plan");
}

bool command_quota_list(invocation *call)
{
    return invocation_list(call, "quota.list", "plans", NAMES("name", "limits"));
}

bool command_key_create(invocation *call)
{
    json_auto_t *attributes = json_object();
    size_t index;
    json_t *assignment;
    json_array_foreach (field(call->flags, "attribute"), index, assignment)
        if (!attribute_assign(attributes, json_string_value(assignment), &call->why))
            return false;
    json_t *fields = invocation_fields(call, "name", NAMES("user", "admin", "expires"));
    field_set(fields, "groups", field(call->flags, "group"));
    field_set(fields, "attributes", attributes);
    AUTO_MESSAGE message *reply = invocation_request(call, "key.create", fields);
    if (reply && call->json) {
        print_reply(reply);
    } else if (reply) {
        say(stdout, STYLE_PLAIN, "%s\n", field_text_or(reply->head, "key", ""));
        say(stderr, STYLE_DIM, "Keep this key: askq stores only its hash. Give it as ASKQ_KEY.\n");
    }
    return reply != NULL;
}

bool command_key_list(invocation *call)
{
    return invocation_list(call, "key.list", "keys",
                           NAMES("name", "tenant", "user", "admin", "groups", "attributes",
                                 "created_at", "expires_at", "last_used_at"));
}

bool command_key_revoke(invocation *call)
{
    return invocation_change(call, "key.revoke", invocation_fields(call, "name", NO_NAMES),
                             "Revoked the key");
}

static void print_usage(const json_t *usage)
{
    const char *tier = field_text(usage, "plan");
    say(stdout, STYLE_PLAIN, "Tenant %s%s%s. Monthly counts reset at %s.\n\n",
        field_text_or(usage, "tenant", ""), tier ? ", plan " : "", tier ? tier : "",
        field_text_or(usage, "resets_at", ""));
    json_auto_t *rows = json_array();
    const char *name;
    json_t *row;
    json_object_foreach (field(usage, "limits"), name, row) {
        field_set_text(row, "what", name);
        if (!field(row, "limit"))
            field_set_text(row, "limit", "none");
        json_array_append(rows, row);
    }
    print_records(rows, NAMES("what", "used", "limit", "left"));
}

bool command_usage(invocation *call)
{
    AUTO_MESSAGE message *reply = invocation_request(call, "usage", NULL);
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        print_usage(reply->head);
    return reply != NULL;
}
