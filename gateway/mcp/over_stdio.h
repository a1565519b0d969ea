/* MCP on standard input and output, one message a line, with the user's own key. */
#pragma once
#include "common/failure.h"

/* Returns once the input has ended and every request in it has its answer. */
bool mcp_serve_stdio(failure *why);
