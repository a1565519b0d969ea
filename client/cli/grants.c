/* askq grant. */
#include "client/cli/commands.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "common/json.h"

/* The database and the one group. NULL on wrong usage. */
static json_t *grant_fields(invocation *call)
{
    const char *database = invocation_database(call);
    const json_t *groups = field(call->flags, "group");
    if (database && json_array_size(groups) != 1)
        fail(&call->why, KIND_USAGE, "a grant is for one group: name it with --group");
    else if (database)
        return json_pack("{sssO}", "name", database, "group", json_array_get(groups, 0));
    return NULL;
}

static void print_added(const json_t *reply)
{
    const json_t *added = field(reply, "grant");
    const char *database = field_text_or(added, "db", "");
    long long tables = field_integer(reply, "table_count", 0);
    say(stdout, STYLE_PLAIN, "The group %s may read %lld table%s of %s.\n",
        field_text_or(added, "group", ""), tables, tables == 1 ? "" : "s", database);
    if (field_flag(reply, "closed_now"))
        say(stdout, STYLE_PLAIN, "From now on %s is open only to admins and the groups granted.\n",
            database);
    print_warnings(field(reply, "warnings"));
}

bool command_grant_add(invocation *call)
{
    json_t *fields = grant_fields(call);
    if (!fields)
        return false;
    json_object_set_new(fields, "terms", invocation_flags(call, NAMES("allow", "deny", "role")));
    field_set_flag(fields, "replace", field_flag(call->flags, "replace"));
    AUTO_MESSAGE message *reply = invocation_request(call, "grant.add", fields);
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        print_added(reply->head);
    return reply != NULL;
}

static void print_names(const char *heading, const json_t *names)
{
    AUTO_BUFFER buffer text = {0};
    append_plain_value(&text, names);
    if (json_array_size(names) > 0)
        say(stdout, STYLE_DIM, "%s: %s\n", heading, buffer_text(&text));
}

bool command_grant_list(invocation *call)
{
    json_t *fields = json_pack("{sO*}", "name", field(call->flags, "db"));
    AUTO_MESSAGE message *reply = invocation_request(call, "grant.list", fields);
    if (reply && call->json) {
        print_reply(reply);
    } else if (reply) {
        print_records(field(reply->head, "grants"), NAMES("db", "group", "allow", "deny", "role"));
        print_names("Open only to admins and the groups granted", field(reply->head, "closed"));
        print_names("Open to the whole tenant", field(reply->head, "open"));
    }
    return reply != NULL;
}

bool command_grant_remove(invocation *call)
{
    json_t *fields = grant_fields(call);
    AUTO_MESSAGE message *reply = fields ? invocation_request(call, "grant.remove", fields) : NULL;
    if (reply && call->json)
        print_reply(reply);
    else if (reply && field_integer(reply->head, "grants_left", 0) > 0)
        say(stdout, STYLE_PLAIN, "Removed the grant.\n");
    else if (reply)
        say(stdout, STYLE_PLAIN,
            "Removed the last grant. Only admins can read the database, until another grant or "
            "`askq grant open`.\n");
    return reply != NULL;
}

bool command_grant_open(invocation *call)
{
    const char *database = invocation_database(call);
    AUTO_MESSAGE message *reply =
        database ? invocation_request(call, "grant.open", json_pack("{ss}", "name", database))
                 : NULL;
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        say(stdout, STYLE_PLAIN, "%s is open to its whole tenant, and has no grants.\n", database);
    return reply != NULL;
}
