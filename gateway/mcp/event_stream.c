#include "gateway/mcp/event_stream.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "gateway/documents.h"
#include "gateway/mcp/session.h"
#include <string.h>
#include <sys/queue.h>

enum { OPEN_CALLS_MAX = 100, UNREAD_MAX_BYTES = 16 << 20 };

typedef struct stream {
    digest id;
    exchange *http;
    mcp_session *session;
    LIST_ENTRY(stream) others;
} stream;

/* Each holds a connection, so the server's bound on those is theirs too. */
static LIST_HEAD(, stream) streams = LIST_HEAD_INITIALIZER(streams);

void mcp_send_event(exchange *http, const json_t *outgoing, bool is_last)
{
    AUTO_BUFFER buffer text = {0};
    json_append(&text, outgoing);
    exchange_send_event(http, "message", buffer_text(&text), is_last);
}

bool mcp_accepts_events(const exchange *http)
{
    const char *accepted = exchange_header(http, "Accept");
    return accepted && strstr(accepted, "text/event-stream");
}

static void send_on_stream(void *http, const json_t *outgoing, bool is_answer)
{
    (void)is_answer;
    mcp_send_event(http, outgoing, false);
}

static void close_stream(void *state)
{
    stream *closed = state;
    LIST_REMOVE(closed, others);
    mcp_session_destroy(&closed->session);
    free(closed);
}

void mcp_stream_open(exchange *http, const message *reply)
{
    (void)reply;
    if (!mcp_accepts_events(http)) {
        exchange_respond(http, response_error(MHD_HTTP_BAD_REQUEST, KIND_INVALID_REQUEST,
                                              "this route needs Accept: text/event-stream"));
        return;
    }
    stream *opened = NEW(stream);
    opened->id = digest_random();
    opened->http = http;
    opened->session =
        mcp_session_new(exchange_gateway(http)->broker, exchange_key(http), send_on_stream, http);
    LIST_INSERT_HEAD(&streams, opened, others);
    exchange_attach(http, opened, close_stream);
    /* Relative, so that it holds behind a proxy that adds a prefix. */
    AUTO_FREE char *endpoint = text_format("messages?session=%s", opened->id.hex);
    exchange_send_event(http, "endpoint", endpoint, false);
}

static stream *find_stream(const exchange *http)
{
    const char *id = exchange_query(http, "session");
    stream *each = NULL;
    LIST_FOREACH(each, &streams, others)
    if (id && digest_matches(&each->id, id) &&
        text_equal(exchange_key(each->http), exchange_key(http)))
        return each;
    return NULL;
}

static bool pass_on(const exchange *http, failure *why)
{
    const stream *open = find_stream(http);
    if (!open)
        return fail(why, KIND_NOT_FOUND,
                    "this gateway has no such session for this key; open /mcp/sse again");
    if (mcp_session_open_calls(open->session) >= OPEN_CALLS_MAX ||
        exchange_unread_bytes(open->http) > UNREAD_MAX_BYTES)
        return fail(why, KIND_OVERLOADED,
                    "too many of this session's answers are awaited or unread");
    const buffer *body = exchange_body(http);
    json_auto_t *incoming = document_parse(buffer_text(body), body->size, why);
    if (incoming)
        mcp_session_take(open->session, incoming);
    return incoming != NULL;
}

void mcp_stream_post(exchange *http, const message *reply)
{
    (void)reply;
    failure why;
    exchange_respond(http, pass_on(http, &why) ? response_empty(MHD_HTTP_ACCEPTED)
                                               : response_failure(&why));
}
