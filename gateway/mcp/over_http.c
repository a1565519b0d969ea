#include "gateway/mcp/over_http.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "gateway/documents.h"
#include "gateway/mcp/event_stream.h"
#include "gateway/mcp/rpc.h"
#include "gateway/mcp/session.h"
#include <string.h>

/* A page elsewhere must not reach a local server, whatever name it has pointed at this address. */
static bool origin_is_ours(const exchange *http)
{
    const char *origin = exchange_header(http, "Origin");
    if (!origin)
        return true;
    const char *own = exchange_gateway(http)->url;
    const char *public_url = setting_text("public_url");
    AUTO_FREE char *local = text_format("http://localhost%s", strrchr(own, ':'));
    AUTO_FREE char *root = text_format("%s/", origin);
    return text_equal(origin, own) || text_equal(origin, local) || text_equal(origin, public_url) ||
           text_equal(root, public_url);
}

/* A client may wrap the value as =?base64?...?= */
static bool header_names(const char *header, const char *name)
{
    if (!name || text_equal(header, name))
        return true;
    json_auto_t *encoded = document_of_base64(name, strlen(name));
    AUTO_FREE char *wrapped = text_format("=?base64?%s?=", json_string_value(encoded));
    return text_equal(header, wrapped);
}

static json_t *mismatch(const json_t *request, const char *header)
{
    return rpc_error(request, RPC_HEADER_MISMATCH, "the %s header must match the body", header);
}

/* An error, or NULL. */
static json_t *check_headers(const exchange *http, const json_t *request)
{
    const char *version = exchange_header(http, "MCP-Protocol-Version");
    const char *method = field_text(request, "method");
    if (json_is_array(request) && version && !text_equal(version, "2025-03-26") &&
        !text_equal(version, "2024-11-05"))
        return rpc_error(NULL, RPC_INVALID_REQUEST, "this protocol version has no batches");
    if (!field(request, "id") || !method)
        return NULL;
    if (!rpc_stated_version(request)) {
        if (text_equal(version, MCP_STATELESS_VERSION))
            return rpc_error(request, RPC_INVALID_PARAMS,
                             "this version needs its protocolVersion in params._meta");
        bool fine =
            !version || rpc_is_handshake_version(version) || text_equal(method, "initialize");
        return fine ? NULL : rpc_unsupported_version(request, version);
    }
    if (!text_equal(version, rpc_stated_version(request)))
        return mismatch(request, "MCP-Protocol-Version");
    if (!text_equal(exchange_header(http, "Mcp-Method"), method))
        return mismatch(request, "Mcp-Method");
    const char *tool = field_text(field(request, "params"), "name");
    if (text_equal(method, "tools/call") && !header_names(exchange_header(http, "Mcp-Name"), tool))
        return mismatch(request, "Mcp-Name");
    return NULL;
}

/* The older generation reports a failed method inside a 200. */
static unsigned status_of(const exchange *http, const json_t *answer)
{
    bool stateless =
        text_equal(exchange_header(http, "MCP-Protocol-Version"), MCP_STATELESS_VERSION);
    switch (field_integer(field(answer, "error"), "code", 0)) {
    case 0:
        return MHD_HTTP_OK;
    case RPC_METHOD_NOT_FOUND:
        return stateless ? MHD_HTTP_NOT_FOUND : MHD_HTTP_OK;
    case RPC_INVALID_PARAMS:
        return stateless ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_OK;
    default:
        return MHD_HTTP_BAD_REQUEST;
    }
}

typedef struct {
    exchange *http;
    mcp_session *session;
    bool is_stateless;
    bool is_streaming;
} posting;

/* The first notification turns the response into a stream of events. */
static void send_to_client(void *context, const json_t *outgoing, bool is_answer)
{
    posting *self = context;
    self->is_streaming |= !is_answer && mcp_accepts_events(self->http);
    if (self->is_streaming)
        mcp_send_event(self->http, outgoing, is_answer);
    else if (is_answer)
        exchange_respond(self->http, response_json(status_of(self->http, outgoing), outgoing));
}

/* In the stateless generation, a client cancels by leaving. */
static void end_posting(void *state)
{
    posting *self = state;
    if (self->is_stateless)
        mcp_session_cancel_all(self->session);
    mcp_session_destroy(&self->session);
    free(self);
}

static void on_known_key(exchange *http, const message *reply)
{
    (void)reply;
    const buffer *body = exchange_body(http);
    failure why;
    json_auto_t *request = document_parse(buffer_text(body), body->size, &why);
    json_auto_t *refusal = request ? check_headers(http, request)
                                   : rpc_error(NULL, RPC_PARSE_ERROR, "%s", why.message);
    if (refusal) {
        exchange_respond(http, response_json(status_of(http, refusal), refusal));
        return;
    }
    posting *state = NEW(posting);
    state->http = http;
    state->is_stateless = rpc_stated_version(request) != NULL;
    state->session =
        mcp_session_new(exchange_gateway(http)->broker, exchange_key(http), send_to_client, state);
    exchange_attach(http, state, end_posting);
    if (!mcp_session_take(state->session, request))
        exchange_respond(http, response_empty(MHD_HTTP_ACCEPTED));
}

static void admit(exchange *http, reply_handler *on_admitted)
{
    if (!origin_is_ours(http)) {
        exchange_respond(http, response_error(MHD_HTTP_FORBIDDEN, KIND_UNAUTHORIZED,
                                              "requests from this Origin are not accepted"));
        return;
    }
    if (exchange_header(http, "X-Askq-As")) {
        exchange_respond(http, response_error(MHD_HTTP_BAD_REQUEST, KIND_INVALID_REQUEST,
                                              "MCP over HTTP takes no X-Askq-As: use a key of that "
                                              "group, or `askq mcp --as`"));
        return;
    }
    /* A wrong key is an HTTP 401 from the first message on, which is where clients look for it. */
    message *request = message_new("whoami");
    exchange_call(http, &request, on_admitted);
}

void mcp_serve_http(exchange *http)
{
    admit(http, on_known_key);
}

void mcp_serve_stream(exchange *http)
{
    admit(http, mcp_stream_open);
}

void mcp_serve_stream_post(exchange *http)
{
    admit(http, mcp_stream_post);
}
