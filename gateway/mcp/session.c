#include "gateway/mcp/session.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "gateway/mcp/rpc.h"
#include "gateway/mcp/tool_call.h"
#include <stdlib.h>
#include <sys/queue.h>

enum { BATCH_MAX = 32 };

/* What arrived together is answered together. */
typedef struct {
    json_t *answers;
    size_t awaited;
    bool is_batch;
} delivery;

typedef struct open_call {
    mcp_session *owner;
    delivery *part_of;
    tool_call *call;
    TAILQ_ENTRY(open_call) others;
} open_call;

struct mcp_session {
    calls *broker;
    char *key;
    mcp_sender *send; /* NULL once the session is ending */
    void *context;
    TAILQ_HEAD(, open_call) open_calls;
};

mcp_session *mcp_session_new(calls *broker, const char *key, mcp_sender *send, void *context)
{
    mcp_session *self = NEW(mcp_session);
    *self =
        (mcp_session){.broker = broker, .key = text_copy(key), .send = send, .context = context};
    TAILQ_INIT(&self->open_calls);
    return self;
}

static void settle(const mcp_session *self, delivery *whole)
{
    if (--whole->awaited > 0)
        return;
    if (self->send && json_array_size(whole->answers) > 0)
        self->send(self->context,
                   whole->is_batch ? whole->answers : json_array_get(whole->answers, 0), true);
    json_decref(whole->answers);
    free(whole);
}

static void close_call(mcp_session *self, open_call *open)
{
    TAILQ_REMOVE(&self->open_calls, open, others);
    settle(self, open->part_of);
    tool_call_destroy(&open->call);
    free(open);
}

void mcp_session_destroy(mcp_session **self)
{
    mcp_session *ended = *self;
    if (!ended)
        return;
    ended->send = NULL;
    for (open_call *open = TAILQ_FIRST(&ended->open_calls), *next = NULL; open; open = next) {
        next = TAILQ_NEXT(open, others);
        close_call(ended, open);
    }
    free(ended->key);
    free(ended);
    *self = NULL;
}

static void on_message(void *context, json_t *outgoing, bool is_answer)
{
    open_call *open = context;
    if (!is_answer) {
        open->owner->send(open->owner->context, outgoing, false);
        return;
    }
    json_array_append(open->part_of->answers, outgoing);
    close_call(open->owner, open);
}

static void start_call(mcp_session *self, delivery *whole, json_t *request)
{
    open_call *open = NEW(open_call);
    *open = (open_call){.owner = self, .part_of = whole};
    whole->awaited++;
    open->call = tool_call_new(self->broker, self->key, request, on_message, open);
    TAILQ_INSERT_TAIL(&self->open_calls, open, others);
    tool_call_start(open->call);
}

static void cancel_call(mcp_session *self, const json_t *id)
{
    open_call *open = NULL;
    TAILQ_FOREACH (open, &self->open_calls, others) {
        if (json_equal(field(tool_call_request(open->call), "id"), id)) {
            tool_call_cancel(open->call);
            close_call(self, open);
            return;
        }
    }
}

size_t mcp_session_open_calls(const mcp_session *self)
{
    size_t count = 0;
    const open_call *open = NULL;
    TAILQ_FOREACH (open, &self->open_calls, others)
        count++;
    return count;
}

void mcp_session_cancel_all(mcp_session *self)
{
    open_call *open = NULL;
    TAILQ_FOREACH (open, &self->open_calls, others)
        tool_call_cancel(open->call);
}

static void take_one(mcp_session *self, delivery *whole, json_t *request)
{
    json_t *answer = NULL;
    if (whole->is_batch && rpc_stated_version(request))
        answer = rpc_error(request, RPC_INVALID_REQUEST, "this protocol version has no batches");
    switch (answer ? RPC_ANSWERED : rpc_read(request, &answer)) {
    case RPC_ANSWERED:
        json_array_append_new(whole->answers, answer);
        break;
    case RPC_NO_ANSWER:
        if (text_equal(field_text(request, "method"), "notifications/cancelled"))
            cancel_call(self, field(field(request, "params"), "requestId"));
        break;
    case RPC_TOOL_CALL:
        start_call(self, whole, request);
        break;
    }
}

bool mcp_session_take(mcp_session *self, json_t *incoming)
{
    size_t count = json_array_size(incoming);
    delivery *whole = NEW(delivery);
    *whole = (delivery){json_array(), 1, count > 0 && count <= BATCH_MAX};
    if (count > BATCH_MAX)
        json_array_append_new(
            whole->answers,
            rpc_error(NULL, RPC_INVALID_REQUEST, "a batch holds at most %d messages", BATCH_MAX));
    else if (count == 0)
        take_one(self, whole, incoming);
    for (size_t index = 0; whole->is_batch && index < count; index++)
        take_one(self, whole, json_array_get(incoming, index));
    bool is_answered = whole->awaited > 1 || json_array_size(whole->answers) > 0;
    settle(self, whole);
    return is_answered;
}
