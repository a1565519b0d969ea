/* Where the result store is. */
#pragma once
#include "broker/store/results/backend.h"

/* From the settings: a folder or s3://BUCKET/PREFIX, or NULL when results stay in Redis. The caller
 * frees it. */
char *result_location(void);
/* Checks the location, but does not go there. */
backend *backend_new(const char *location, const atomic_bool *stopping, failure *why);
/* Copies every result, for a backup or a move. Nothing at `to` is removed. */
bool results_copy(const char *from, const char *to, failure *why);
