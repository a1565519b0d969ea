/* What the reply to a `submit` says, as the parts of a row. */
#pragma once
#include "eval/data/row.h"
#include "proto/message.h"

/* Whether the request was refused or its run has an error. If so it fills *why. */
bool reply_has_error(const message *reply, failure *why);
/* Adds the result or the error to an outcome that has neither. */
void reply_record_result(const message *reply, query_outcome *outcome);
/* Gives a row the prediction and the work of a model's run. */
void reply_record_prediction(const message *reply, eval_row *row);
