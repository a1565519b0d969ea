/* Fits a request to a model: without the fields that it refuses, and with room for its thinking. */
#pragma once
#include "planner/provider/exchange.h"

/* Sends the exchange's request, and again with whatever change may get an answer. The model
 * remembers what helped. A request's max_tokens of 0 takes the model's own. */
bool negotiate(exchange *chat, fault *problem);
