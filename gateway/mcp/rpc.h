/* MCP's JSON-RPC messages, in both generations: the one that opens with `initialize`, and the
 * stateless one, whose every request names its version. The server keeps no state for either. */
#pragma once
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_HEADER_MISMATCH = -32020,
    RPC_UNSUPPORTED_VERSION = -32022,
};

#define MCP_STATELESS_VERSION "2026-07-28"

/* The version in a stateless request; NULL for the older generation. Borrowed. */
const char *rpc_stated_version(const json_t *request);
bool rpc_is_handshake_version(const char *version);

typedef enum {
    RPC_ANSWERED,  /* *answer is a new response */
    RPC_NO_ANSWER, /* a notification, or a response of the client's */
    RPC_TOOL_CALL, /* a valid tools/call or tools/list, which needs the broker */
} rpc_outcome;

rpc_outcome rpc_read(const json_t *request, json_t **answer);

/* New responses to `request`, which may be NULL for an error. rpc_result takes `result`. */
json_t *rpc_result(const json_t *request, json_t *result);
__attribute__((format(printf, 3, 4))) json_t *rpc_error(const json_t *request, int code,
                                                        const char *format, ...);
/* Takes `tools`. */
json_t *rpc_tool_list(const json_t *request, json_t *tools);
json_t *rpc_unknown_tool(const json_t *request);
json_t *rpc_unsupported_version(const json_t *request, const char *version);
/* A new notification; NULL when the request did not ask for progress. */
json_t *rpc_progress(const json_t *request, int64_t count, const char *text);
