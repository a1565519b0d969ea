/* Reads Kusto's replies, including the errors that come with status 200. */
#pragma once
#include "executor/source/call.h"

/* The most useful text of an {"error": ...} object; borrowed, and NULL when it has none. */
const char *kusto_error_text(const json_t *holder);

/* The one result among a query's frames, which it may change. The caller releases the table; NULL
 * on failure. */
bytes *kusto_read_frames(json_t *frames, source_call *call, failure *why);
