/* The review list, for a caller that can wait. */
#pragma once
#include "client/connection.h"

/* A new array, newest first, or NULL. `db` and `state` are NULL for any. */
json_t *reviews_read(connection *broker, const char *db, const char *state, failure *why);
