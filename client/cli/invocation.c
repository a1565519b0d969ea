#include "client/cli/invocation.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "common/json.h"

connection *invocation_broker(invocation *call)
{
    if (!call->broker)
        call->broker = connection_from_settings(&call->why);
    return call->broker;
}

message *invocation_request(invocation *call, const char *type, json_t *fields)
{
    AUTO_MESSAGE message *request = message_with(type, fields);
    connection *broker = invocation_broker(call);
    return broker ? connection_call(broker, &request, &call->why) : NULL;
}

bool invocation_change(invocation *call, const char *type, json_t *fields, const char *confirmation)
{
    AUTO_MESSAGE message *reply = invocation_request(call, type, fields);
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        say(stdout, STYLE_PLAIN, "%s %s.\n", confirmation, call->arguments[0]);
    return reply != NULL;
}

bool invocation_list(invocation *call, const char *type, const char *list,
                     const char *const *columns)
{
    AUTO_MESSAGE message *reply = invocation_request(call, type, NULL);
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        print_records(field(reply->head, list), columns);
    return reply != NULL;
}

json_t *invocation_flags(const invocation *call, const char *const *names)
{
    json_t *fields = json_object();
    /* Unlike fields_copy, this keeps a null, which "none" gives. */
    for (; *names; names++)
        json_object_set(fields, *names, json_object_get(call->flags, *names));
    return fields;
}

json_t *invocation_fields(const invocation *call, const char *argument_name,
                          const char *const *names)
{
    json_t *fields = invocation_flags(call, names);
    field_set_text(fields, argument_name, call->arguments[0]);
    return fields;
}

const char *invocation_database(invocation *call)
{
    const char *name = field_text(call->flags, "db");
    if (!name)
        fail(&call->why, KIND_USAGE, "name the database with -d NAME; `askq db list` shows them");
    return name;
}
