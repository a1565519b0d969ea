/* Checks the tables that a jail returned, and makes them the outputs of a `python` task. */
#pragma once
#include "proto/message.h"

typedef struct {
    const json_t *fields; /* of the task */
    bytes *const *inputs;
    size_t input_count;
} block_request;

/* Adds `outputs`, their parts and their `warnings` to `done`, whose `stdout` is already set. */
bool outputs_accept(const block_request *request, const message *reply, message *done,
                    failure *why);
