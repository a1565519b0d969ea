/* Values of any size, in chunks under one name. */
#pragma once
#include "broker/store/storage.h"

/* Small blobs travel with the records, and large ones in bulk. */
channel blob_channel(size_t size);
void blob_put(storage *self, const char *key, const char *name, bytes *value);
/* Follow it with store_then on blob_channel(size), and join the findings there. */
void blob_get(storage *self, const char *key, const char *name, size_t size);
void blob_remove(storage *self, const char *key, const char *name, size_t size);
/* The caller releases the result, which is NULL if a chunk is missing. */
bytes *blob_join(findings found);
