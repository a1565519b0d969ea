/* A run in a broker's reply, in the forms that users get. */
#pragma once
#include "proto/message.h"
#include "proto/table.h"

/* Fills in `answer.rows` of the reply's run from its table, and returns a new reference to it. */
json_t *run_to_json(const message *reply, failure *why);
/* A new object in the shape of a failed run, with a null id, for a request that was refused. */
json_t *run_from_refusal(json_t *error);
/* Whether the reply's rows are too many for run_to_json, and are for row_text.h. */
bool run_is_long(const message *reply);
