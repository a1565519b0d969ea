/* MCP's streamable HTTP transport: one message in each POST, answered as JSON. */
#pragma once
#include "gateway/http/exchange.h"

exchange_handler mcp_serve_http;
/* The two routes of the 2024-11-05 transport. */
exchange_handler mcp_serve_stream, mcp_serve_stream_post;
