/* One `tools/call` or `tools/list`, from its arguments through the broker to its result. */
#pragma once
#include "gateway/calls.h"

typedef struct tool_call tool_call;

/* Gets any notifications, and then the JSON-RPC response, on which it may destroy the call. */
typedef void tool_call_listener(void *context, json_t *outgoing, bool is_answer);

/* Shares `request`, which rpc_read has passed. `key` is as for calls_start. */
tool_call *tool_call_new(calls *broker, const char *key, json_t *request, tool_call_listener *tell,
                         void *context);
/* The response comes once, possibly before this returns. */
void tool_call_start(tool_call *self);
/* Cancels the run of a call that has not finished. */
void tool_call_cancel(tool_call *self);
void tool_call_destroy(tool_call **self);
const json_t *tool_call_request(const tool_call *self);
