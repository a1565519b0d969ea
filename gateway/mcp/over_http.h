/* MCP's streamable HTTP transport: one message in each POST, answered as JSON. */
#pragma once
#include "gateway/http/exchange.h"

exchange_handler mcp_serve_http;
