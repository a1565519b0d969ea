/* Probes: the small queries that a model may ask to see before it plans, and what it is shown of
 * them. */
#pragma once
#include "planner/job.h"

/* Whether the model is told that it may probe. */
bool probes_are_offered(const job *asker, const request_options *options);
/* A new schema for a structured reply: the usual one, with room for probes. */
json_t *probes_reply_schema(const json_t *usual);

/* Adds the model's probes and what they found to the messages, if there were any. `cards` is the
 * schema as it is shown. */
void findings_add_messages(json_t *messages, const job *asker, const char *cards);
/* Appends the rows as lines of JSON, whatever the privacy level. */
void preview_append_rows(buffer *out, const table_preview *preview);
