#include "broker/core/request.h"
#include "broker/core/metrics.h"

request *request_new(broker *self, const peer *from, message **body)
{
    request *asked = NEW(request);
    asked->from = *from;
    asked->body = *body;
    *body = NULL;
    TAILQ_INSERT_TAIL(&self->requests, asked, entry);
    return asked;
}

void request_free(broker *self, request *asked)
{
    TAILQ_REMOVE(&self->requests, asked, entry);
    message_destroy(&asked->body);
    message_destroy(&asked->answer);
    bytes_release(&asked->followed);
    free(asked);
}

const char *request_text(const request *asked, const char *name)
{
    return field_text(asked->body->head, name);
}

json_t *request_field(const request *asked, const char *name)
{
    return field(asked->body->head, name);
}

void reply_with(broker *self, request *asked, message **answer)
{
    field_set((*answer)->head, "id", request_field(asked, "id"));
    store_then_send(self, &asked->from, answer);
    request_free(self, asked);
}

void reply(broker *self, request *asked, json_t *fields)
{
    message *answer = message_with("reply", fields);
    reply_with(self, asked, &answer);
}

void refuse_with(broker *self, request *asked, const failure *why)
{
    metrics_count(self->metrics, COUNTER_REFUSALS, why->kind, 1);
    reply(self, asked, json_pack("{so}", "error", failure_to_json(why)));
}

void refuse(broker *self, request *asked, const char *kind, const char *format, ...)
{
    AUTO_BUFFER buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    failure why;
    fail(&why, kind, "%s", buffer_text(&text));
    refuse_with(self, asked, &why);
}

static void on_blob(broker *self, const continuation *then, findings found)
{
    request *asked = then->request;
    AUTO_BYTES bytes *blob = blob_join(found);
    bool is_read_only =
        !message_is(asked->body, "submit") && !message_is(asked->body, "dead.retry");
    if (!blob && is_read_only && !asked->repeated) {
        /* It was replaced or removed since its name was read; a fresh look tells which. */
        asked->repeated = true;
        message_destroy(&asked->answer);
        request_route(self, asked);
        return;
    }
    if (!blob) {
        refuse(self, asked, KIND_NOT_FOUND,
               "the data has just been replaced or removed; try again");
        return;
    }
    message_add_part(asked->answer, blob);
    reply_with(self, asked, &asked->answer);
}

void reply_with_blob(broker *self, request *asked, message **answer, const char *key,
                     const char *name, size_t size)
{
    asked->answer = *answer;
    *answer = NULL;
    blob_get(self, key, name, size);
    store_then(self, blob_channel(size), (continuation){.handler = on_blob, .request = asked});
}
