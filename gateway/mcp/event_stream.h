/* MCP's transport of 2024-11-05: a GET holds a stream of events open, and the answer to each POST
 * arrives on it. Both must reach the same gateway. */
#pragma once
#include "gateway/http/exchange.h"

/* For a caller whose key is known to be good. */
reply_handler mcp_stream_open, mcp_stream_post;

/* Sends a JSON-RPC message as an event. */
void mcp_send_event(exchange *http, const json_t *outgoing, bool is_last);
bool mcp_accepts_events(const exchange *http);
