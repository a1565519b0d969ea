/* The set-up of the local model that --model or ASKQ_LOCAL_MODEL asks for. */
#pragma once
#include "client/cli/invocation.h"

/* Gets the model and llama.cpp ready, which may take minutes, and points the settings llama_model
 * and llama_server at them, now and in the home's settings file. Does nothing unless asked. */
bool local_model_set_up(invocation *call);
