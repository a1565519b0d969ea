/* The `connect` task, inside a slot: checks a source's target and options, and reads its catalog.
 */
#pragma once
#include "executor/source/source.h"
#include "proto/message.h"

/* On success the result holds any `password` in the clear, for the executor to seal. */
bool connect_source(source_call *call, const json_t *request, message *result, failure *why);
