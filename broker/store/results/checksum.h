/* Every file in the result store ends with the SHA-256 of what comes before, in hex. A disk or a
 * copy that changes a byte then gives an error, and not another number. */
#pragma once
#include "broker/store/results/backend.h"

/* As the backend's own put and get. */
bool checked_put(backend *store, const char *folder, const char *name, const bytes *content,
                 failure *why);
bool checked_get(backend *store, const char *folder, const char *name, bytes **content,
                 failure *why);
