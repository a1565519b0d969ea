#include "gateway/api/relay.h"
#include "client/sources.h"
#include "common/json.h"
#include "common/text.h"
#include "gateway/api/input.h"
#include "gateway/documents.h"

void relay_start(const relay *self, exchange *http)
{
    json_auto_t *body = NULL;
    if (self->fields[0]) {
        body = input_object(http, self->fields);
        if (!body)
            return;
    }
    message *request = input_request(http, self->type, "name");
    fields_copy(request->head, body, self->fields);
    exchange_call(http, &request, self->respond);
}

static void respond_with_fields(exchange *http, const message *reply, unsigned status)
{
    json_auto_t *fields = document_of_reply(reply);
    exchange_respond(http, response_json(status, fields));
}

void relay_fields(exchange *http, const message *reply)
{
    respond_with_fields(http, reply, MHD_HTTP_OK);
}

void relay_new_key(exchange *http, const message *reply)
{
    respond_with_fields(http, reply, MHD_HTTP_CREATED);
}

void relay_accepted(exchange *http, const message *reply)
{
    respond_with_fields(http, reply, MHD_HTTP_ACCEPTED);
}

static void respond_with_subject(exchange *http, const message *reply, unsigned status)
{
    static const char *const names[] = {"source", "tenant", "saved", "schedule", "delivery", NULL};
    json_auto_t *subject = NULL;
    for (const char *const *name = names; *name && !subject; name++)
        subject = json_copy(field(reply->head, *name));
    fields_copy(subject, reply->head, (const char *[]){"warnings", NULL});
    exchange_respond(http, response_json(status, subject));
}

void relay_changed(exchange *http, const message *reply)
{
    respond_with_subject(http, reply, MHD_HTTP_OK);
}

void relay_created(exchange *http, const message *reply)
{
    respond_with_subject(http, reply, MHD_HTTP_CREATED);
}

void relay_nothing(exchange *http, const message *reply)
{
    (void)reply;
    exchange_respond(http, response_empty(MHD_HTTP_NO_CONTENT));
}

void relay_document(exchange *http, const message *reply)
{
    exchange_respond(http, response_bytes(MHD_HTTP_OK, MEDIA_JSON, message_part(reply, 0)));
}

void relay_databases(exchange *http, const message *reply)
{
    json_auto_t *list = json_pack("{sO?}", "databases", field(reply->head, "sources"));
    exchange_respond(http, response_json(MHD_HTTP_OK, list));
}

void relay_schema(exchange *http, const message *reply)
{
    failure why;
    json_auto_t *database = text_equal(exchange_query(http, "values"), "true")
                                ? database_of_reply(reply, &why)
                                : document_of_database(reply, &why);
    exchange_respond(http,
                     database ? response_json(MHD_HTTP_OK, database) : response_failure(&why));
}
