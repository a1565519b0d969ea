#include "gateway/calls.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <czmq.h>

typedef struct {
    call_handler *handler; /* NULL once abandoned */
    void *context;
    char *key;
    char *run; /* known from the first progress message */
} call;

struct calls {
    connection *broker;
    zhashx_t *by_id;
};

typedef struct {
    char text[24];
} call_name;

static call_name name_of(int64_t id)
{
    call_name name;
    snprintf(name.text, sizeof name.text, "%" PRId64, id);
    return name;
}

static void call_destroy(void **item)
{
    call *self = *item;
    free(self->key);
    free(self->run);
    free(self);
    *item = NULL;
}

calls *calls_new(connection **broker)
{
    calls *self = NEW(calls);
    self->broker = *broker;
    *broker = NULL;
    self->by_id = zhashx_new();
    zhashx_set_destructor(self->by_id, call_destroy);
    return self;
}

void calls_destroy(calls **self)
{
    if (!*self)
        return;
    zhashx_destroy(&(*self)->by_id);
    connection_destroy(&(*self)->broker);
    free(*self);
    *self = NULL;
}

int64_t calls_start(calls *self, const char *key, message **request, call_handler *handler,
                    void *context)
{
    if (key)
        field_set_text((*request)->head, "key", key);
    call *started = NEW(call);
    *started = (call){.handler = handler, .context = context, .key = text_copy(key)};
    int64_t id = connection_send(self->broker, request);
    zhashx_insert(self->by_id, name_of(id).text, started);
    return id;
}

void calls_forget(calls *self, int64_t id)
{
    if (!zhashx_lookup(self->by_id, name_of(id).text))
        return;
    connection_forget(self->broker, id);
    zhashx_delete(self->by_id, name_of(id).text);
}

void calls_abandon(calls *self, int64_t id)
{
    call *abandoned = zhashx_lookup(self->by_id, name_of(id).text);
    if (!abandoned)
        return;
    abandoned->handler = NULL;
    if (!abandoned->run)
        return; /* its first progress message brings it back here */
    message *cancel = message_with("cancel", json_pack("{ss}", "run", abandoned->run));
    calls_start(self, abandoned->key, &cancel, NULL, NULL);
    calls_forget(self, id);
}

static void deliver(calls *self, const message *incoming)
{
    int64_t id = field_integer(incoming->head, "id", 0);
    call *waiting = zhashx_lookup(self->by_id, name_of(id).text);
    if (!waiting)
        return;
    call_handler *handler = waiting->handler;
    void *context = waiting->context;
    if (message_is(incoming, "reply"))
        zhashx_delete(self->by_id, name_of(id).text);
    else if (!waiting->run)
        waiting->run = text_copy(field_text(field(incoming->head, "run"), "id"));

    if (handler)
        handler(context, incoming);
    else
        calls_abandon(self, id);
}

bool calls_deliver(calls *self)
{
    for (bool any = false;; any = true) {
        AUTO_MESSAGE message *incoming = connection_receive(self->broker, 0);
        if (!incoming)
            return any;
        deliver(self, incoming);
    }
}

size_t calls_pending(const calls *self)
{
    return zhashx_size(self->by_id);
}

const connection *calls_connection(const calls *self)
{
    return self->broker;
}
