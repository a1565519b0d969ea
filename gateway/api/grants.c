#include "gateway/api/grants.h"
#include "common/json.h"
#include "gateway/api/input.h"
#include "gateway/api/relay.h"
#include "gateway/documents.h"
#include <string.h>

static void respond_with_grant(exchange *http, const message *reply)
{
    json_auto_t *fields = document_of_reply(reply);
    exchange_respond(http, response_json(MHD_HTTP_CREATED, fields));
}

void grants_add(exchange *http)
{
    json_auto_t *body =
        input_object(http, (const char *[]){"group", "allow", "deny", "role", "replace", NULL});
    if (!body)
        return;
    message *request = input_request(http, "grant.add", "name");
    fields_copy(request->head, body, (const char *[]){"group", "replace", NULL});
    json_t *terms = json_object();
    fields_copy(terms, body, (const char *[]){"allow", "deny", "role", NULL});
    json_object_set_new(request->head, "terms", terms);
    exchange_call(http, &request, respond_with_grant);
}

/* The group is the rest of the path, since a provider's groups may have slashes in their names. */
void grants_remove(exchange *http)
{
    message *request = input_request(http, "grant.remove", "name");
    size_t before = strlen("/databases/") + strlen(exchange_argument(http)) + strlen("/grants/");
    field_set_text(request->head, "group", exchange_path(http) + before);
    exchange_call(http, &request, relay_nothing);
}
