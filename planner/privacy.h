/* What a source's privacy setting lets out of askq. */
#pragma once
#include "common/buffer.h"
#include "proto/dialect.h"
#include "proto/source.h"

/* Appends what may be told of an error from running a plan, whose message can quote a cell.
 * `known` is text that the model has seen or written. */
void privacy_append_error(buffer *out, privacy_level level, const failure *error,
                          const dialect *language, const char *known);

/* Appends a query without its comments, and with a placeholder for each literal not in `known`. */
void privacy_append_masked_query(buffer *out, const char *query, const char *known);
