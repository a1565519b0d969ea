/* Large values that a record names by version: catalogs, notes and evaluation reports. The broker
 * stores them and never opens them. */
#pragma once
#include "broker/base/names.h"
#include "broker/store/storage.h"

enum { VERSION_SIZE = 32 };

typedef struct {
    char version[VERSION_SIZE + 1]; /* "" for none */
    int64_t size;
} document;

/* `which` tells the documents under one key apart. */
short_text document_blob_name(const char *which, const document *self);
/* Stores `content`. Wait for the bulk channel, and then commit or abandon the result. */
document document_write(storage *store, const char *key, const char *which, bytes *content);
/* Points *current, in a record that is being changed, at it, and removes the one replaced. */
void document_commit(storage *store, const char *key, const char *which, document *current,
                     const document *written);
/* Removes it, unless `current`, which may be NULL, names it anyway. */
void document_abandon(storage *store, const char *key, const char *which, const document *current,
                      const document *written);
