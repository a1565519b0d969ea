/* What a source's privacy setting lets out of askq. */
#pragma once
#include "common/buffer.h"
#include <jansson.h>

/* Each level allows what those before it allow. */
typedef enum { PRIVACY_SCHEMA, PRIVACY_SAMPLES, PRIVACY_RESULTS } privacy;

/* A setting that this version does not know counts as the strictest. */
privacy privacy_of(const json_t *source);

/* Appends what may be told of an error from running a plan, whose message can quote a cell.
 * `known` is text that the model has seen or written. */
void privacy_append_error(buffer *out, privacy level, const json_t *error, const char *known);

/* Appends a query without its comments, and with a placeholder for each literal not in `known`. */
void privacy_append_masked_query(buffer *out, const char *query, const char *known);
