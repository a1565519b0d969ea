/* A JSON response whose rows are written as the client takes them. A million rows then neither
 * stall the event loop nor ever lie in memory as text. */
#pragma once
#include "gateway/http/response.h"
#include "proto/table.h"

/* The last value in `document`, at any depth, must be an empty array: the rows go there. Takes
 * *rows. */
response row_stream_response(unsigned status, const json_t *document, table **rows);
