#include "broker/calls/call.h"
#include "broker/store/blobs.h"
#include "common/memory.h"
#include <stdlib.h>

struct calls {
    const broker_env *env;
    storage *store;
    call_router router;
    call_list unanswered;
};

calls *calls_new(const broker_env *env, storage *store, call_router router)
{
    calls *self = NEW(calls);
    *self = (calls){.env = env, .store = store, .router = router};
    TAILQ_INIT(&self->unanswered);
    return self;
}

call *call_new(calls *owner, const peer *from, message **body)
{
    call *asked = NEW(call);
    asked->owner = owner;
    asked->from = *from;
    asked->body = *body;
    *body = NULL;
    TAILQ_INSERT_TAIL(&owner->unanswered, asked, entry);
    return asked;
}

static void call_free(call *asked)
{
    TAILQ_REMOVE(&asked->owner->unanswered, asked, entry);
    message_destroy(&asked->body);
    message_destroy(&asked->answer);
    identity_release(&asked->who);
    free(asked);
}

void calls_destroy(calls **self)
{
    while (!TAILQ_EMPTY(&(*self)->unanswered))
        call_free(TAILQ_FIRST(&(*self)->unanswered));
    free(*self);
    *self = NULL;
}

void calls_route_again(call_list *list)
{
    for (call *first; (first = TAILQ_FIRST(list));) {
        TAILQ_REMOVE(list, first, waiting);
        first->owner->router.route(first->owner->router.context, first);
    }
}

const char *call_text(const call *asked, const char *name)
{
    return field_text(asked->body->head, name);
}

json_t *call_field(const call *asked, const char *name)
{
    return field(asked->body->head, name);
}

bool call_flag(const call *asked, const char *name)
{
    return field_flag(asked->body->head, name);
}

static void address(const call *asked, message *answer)
{
    const call_router *router = &asked->owner->router;
    router->answered(router->context, asked, answer);
    field_set(answer->head, "id", call_field(asked, "id"));
}

void reply_with(call *asked, message **answer)
{
    address(asked, *answer);
    store_then_send(asked->owner->store, &asked->from, answer);
    call_free(asked);
}

void reply_at_once(call *asked, message **answer)
{
    address(asked, *answer);
    env_send(asked->owner->env, &asked->from, *answer);
    message_destroy(answer);
    call_free(asked);
}

void reply(call *asked, json_t *fields)
{
    message *answer = message_with("reply", fields);
    reply_with(asked, &answer);
}

void refuse_with(call *asked, const failure *why)
{
    metrics_count(asked->owner->env->metrics, COUNTER_REFUSALS, why->kind, 1);
    reply(asked, json_pack("{so}", "error", failure_to_json(why)));
}

void refuse(call *asked, const char *kind, const char *format, ...)
{
    AUTO_BUFFER buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    failure why;
    fail(&why, kind, "%s", buffer_text(&text));
    refuse_with(asked, &why);
}

static void on_blob(void *state, findings found)
{
    call *asked = state;
    AUTO_BYTES bytes *blob = blob_join(found);
    bool is_read_only =
        !message_is(asked->body, "submit") && !message_is(asked->body, "dead.retry");
    if (blob) {
        message_add_part(asked->answer, blob);
        reply_with(asked, &asked->answer);
    } else if (is_read_only && !asked->repeated) {
        /* It was replaced or removed since its name was read; a fresh look tells which. */
        asked->repeated = true;
        message_destroy(&asked->answer);
        asked->owner->router.route(asked->owner->router.context, asked);
    } else {
        refuse(asked, KIND_NOT_FOUND, "the data has just been replaced or removed; try again");
    }
}

void reply_with_blob(call *asked, message **answer, const char *key, const char *name, size_t size)
{
    asked->answer = *answer;
    *answer = NULL;
    blob_get(asked->owner->store, key, name, size);
    store_then(asked->owner->store, blob_channel(size),
               (continuation){.handler = on_blob, .state = asked});
}

void reply_with_document(call *asked, json_t *fields, const char *key, const char *which,
                         const document *stored)
{
    message *answer = message_with("reply", fields);
    if (stored->version[0])
        reply_with_blob(asked, &answer, key, document_blob_name(which, stored).text,
                        (size_t)stored->size);
    else
        reply_with(asked, &answer);
}

bytes *call_content(call *asked)
{
    if (bytes_size(message_part(asked->body, 0)) > 0)
        return message_part(asked->body, 0);
    refuse(asked, KIND_INVALID_REQUEST, "%s needs a part with the content",
           message_type(asked->body));
    return NULL;
}
