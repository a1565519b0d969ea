#include "proto/worker_calls.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/pack.h"
#include <sys/queue.h>

enum { DOCUMENTS_MAX = 256 };

/* Tasks that want the same document wait under one call's id. */
typedef struct waiter {
    TAILQ_ENTRY(waiter) entry;
    int64_t id;
    task *caller;
    task_reply_handler *on_reply;
    task_document_handler *on_document;
    void *argument;
} waiter;

typedef struct call {
    TAILQ_ENTRY(call) entry;
    int64_t id;
    message *request;
} call;

struct worker_calls {
    broker_link *link;
    int64_t last_id;
    TAILQ_HEAD(, call) unanswered;
    TAILQ_HEAD(, waiter) waiters;
    json_t *documents; /* "source/which" to {"version", "content"}, oldest first */
};

worker_calls *calls_new(broker_link *link)
{
    worker_calls *self = NEW(worker_calls);
    self->link = link;
    self->documents = json_object();
    TAILQ_INIT(&self->unanswered);
    TAILQ_INIT(&self->waiters);
    return self;
}

static message *take_call(worker_calls *self, call *taken)
{
    message *request = taken->request;
    TAILQ_REMOVE(&self->unanswered, taken, entry);
    free(taken);
    return request;
}

void calls_destroy(worker_calls **self)
{
    if (!*self)
        return;
    for (call *first; (first = TAILQ_FIRST(&(*self)->unanswered));) {
        message *request = take_call(*self, first);
        message_destroy(&request);
    }
    json_decref((*self)->documents);
    free(*self);
    *self = NULL;
}

static void send_request(worker_calls *self, const message *request)
{
    failure why;
    if (!link_send(self->link, request, &why) && !failure_is(&why, KIND_NO_BROKER))
        log_write(LEVEL_WARNING, NULL, "%s was not sent: %s", message_type(request), why.message);
}

static int64_t begin_call(worker_calls *self, message **request)
{
    call *begun = NEW(call);
    begun->id = ++self->last_id;
    begun->request = *request;
    *request = NULL;
    field_set_integer(begun->request->head, "id", begun->id);
    TAILQ_INSERT_TAIL(&self->unanswered, begun, entry);
    send_request(self, begun->request);
    return begun->id;
}

static void add_waiter(worker_calls *self, waiter values)
{
    waiter *added = NEW(waiter);
    *added = values;
    TAILQ_INSERT_TAIL(&self->waiters, added, entry);
}

void calls_start(worker_calls *self, task *caller, message **request, task_reply_handler *handler,
                 void *argument)
{
    if (!handler) {
        field_set_integer((*request)->head, "id", ++self->last_id);
        send_request(self, *request);
        message_destroy(request);
        return;
    }
    int64_t id = begin_call(self, request);
    add_waiter(self,
               (waiter){.id = id, .caller = caller, .on_reply = handler, .argument = argument});
}

static char *document_name(const char *source_id, const char *which)
{
    return text_format("%s/%s", source_id, which);
}

static int64_t request_document(worker_calls *self, const char *source_id, const char *which,
                                const char *version)
{
    const call *pending;
    TAILQ_FOREACH (pending, &self->unanswered, entry) {
        const json_t *head = pending->request->head;
        if (text_equal(field_text(head, "version"), version) &&
            text_equal(field_text(head, "source"), source_id))
            return pending->id;
    }
    message *request = message_new("document");
    field_set_text(request->head, "source", source_id);
    field_set_text(request->head, "which", which);
    field_set_text(request->head, "version", version);
    return begin_call(self, &request);
}

void calls_fetch_document(worker_calls *self, task *caller, const json_t *source, const char *which,
                          task_document_handler *handler, void *argument)
{
    const char *source_id = field_text_or(source, "id", "");
    const char *version = field_text_or(source, which, "");
    AUTO_FREE char *name = document_name(source_id, which);
    const json_t *cached = field(self->documents, name);
    if (*version == '\0' || text_equal(field_text(cached, "version"), version)) {
        json_auto_t *content = *version ? json_incref(field(cached, "content")) : json_object();
        handler(caller, content, NULL, argument);
        return;
    }
    int64_t id = request_document(self, source_id, which, version);
    add_waiter(self,
               (waiter){.id = id, .caller = caller, .on_document = handler, .argument = argument});
}

static json_t *remember_document(worker_calls *self, const json_t *request, const message *reply,
                                 failure *why)
{
    if (field(reply->head, "error")) {
        failure_from_json(why, field(reply->head, "error"));
        return NULL;
    }
    const bytes *packed = message_part(reply, 0);
    if (bytes_size(packed) == 0)
        return json_object();
    json_t *content = unpack_document(bytes_data(packed), bytes_size(packed), why);
    if (!content)
        return NULL;
    if (json_object_size(self->documents) >= DOCUMENTS_MAX)
        json_object_del(self->documents, json_object_iter_key(json_object_iter(self->documents)));
    AUTO_FREE char *name =
        document_name(field_text(request, "source"), field_text(request, "which"));
    const char *version = field_text_or(reply->head, "version", "");
    json_object_set_new(self->documents, name,
                        json_pack("{sssO}", "version", version, "content", content));
    return content;
}

/* A handler may add or remove waiters, so each search starts again. */
static bool take_waiter(worker_calls *self, int64_t id, waiter *out)
{
    waiter *found;
    TAILQ_FOREACH (found, &self->waiters, entry) {
        if (found->id != id)
            continue;
        TAILQ_REMOVE(&self->waiters, found, entry);
        *out = *found;
        free(found);
        return true;
    }
    return false;
}

void calls_answer(worker_calls *self, const message *reply)
{
    int64_t id = field_integer(reply->head, "id", 0);
    call *answered = TAILQ_FIRST(&self->unanswered);
    while (answered && answered->id != id)
        answered = TAILQ_NEXT(answered, entry);
    if (!answered)
        return;

    AUTO_MESSAGE message *request = take_call(self, answered);
    failure why = {0};
    json_auto_t *document = message_is(request, "document")
                                ? remember_document(self, request->head, reply, &why)
                                : NULL;
    for (waiter next; take_waiter(self, id, &next);)
        if (next.on_document)
            next.on_document(next.caller, document, document ? NULL : &why, next.argument);
        else
            next.on_reply(next.caller, reply, next.argument);
}

void calls_send_again(worker_calls *self)
{
    const call *pending;
    TAILQ_FOREACH (pending, &self->unanswered, entry)
        send_request(self, pending->request);
}

void calls_forget(worker_calls *self, const task *caller)
{
    waiter *next = TAILQ_FIRST(&self->waiters);
    while (next) {
        waiter *current = next;
        next = TAILQ_NEXT(current, entry);
        if (current->caller == caller) {
            TAILQ_REMOVE(&self->waiters, current, entry);
            free(current);
        }
    }
}
