/* Gathers the key paths and common values of a column of JSON documents. */
#pragma once
#include "proto/catalog.h"

/* A longer document is not read, so a source need fetch little more than this of it. */
enum { JSON_DOCUMENT_MAX_BYTES = 32 << 10 };

typedef struct json_paths json_paths;

json_paths *json_paths_new(void);
/* Text that is no JSON object or array is passed over. */
void json_paths_add(json_paths *self, const char *text, size_t size);
/* Whether any document held a password or a key, which the paths leave out. */
bool json_paths_met_secret(const json_paths *self);
/* Fills in the column's paths, and destroys the gatherer. */
void json_paths_finish(json_paths **handle, catalog_column *column);
