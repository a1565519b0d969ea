/* Turns a task into a slot's request and back. Passwords are opened and sealed here alone. */
#pragma once
#include "executor/fernet.h"
#include "proto/worker.h"

/* A request for a source that the slot already has. The caller destroys it. */
message *request_new(const task *from);
/* Adds the source and its password. */
bool request_add_source(message *request, const task *from, const fernet *keys, failure *why);
/* Replaces a result's `password` with `secret`. */
bool result_seal_password(message *result, const fernet *keys, failure *why);
