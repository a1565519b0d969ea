/* Sources. A record has id, tenant, name, dialect, target, secret, options, revision, table_count
 * and refreshed_us, and for each of its documents NAME (the version) and NAME_bytes. */
#pragma once
#include "broker/core/request.h"

/* The caller's tenant's source, borrowed, or NULL. */
json_t *source_named(broker *self, const request *asked, const char *name, failure *why);
/* The one that the request's `name` gives; with none, the request is refused. */
json_t *source_requested(broker *self, request *asked);

/* New values. */
json_t *source_view(const json_t *source, const request *asked);
json_t *source_for_worker(const json_t *source, role which);
json_t *source_siblings(broker *self, const json_t *source);

/* Reads the schema again in the background. */
void source_refresh_soon(broker *self, json_t *source);
/* Starts the refreshes that had to wait, because another had only just begun. */
void sources_refresh_outdated(broker *self);
void source_refresh_if_stale(broker *self, json_t *source);
/* Also cancels its runs, and removes all that was stored for it. */
void source_remove(broker *self, json_t *source);

/* documents.c: large values that a record names by version. */

short_text documents_key(const char *source_id);
/* Stores `content` and gives a new {"version", "bytes"}. Wait for the bulk channel before
 * passing that to document_commit or document_abandon. */
json_t *document_write(broker *self, const char *key, const char *which, bytes *content);
/* Points the record at the written document, and removes the one that it replaces. */
void document_commit(broker *self, const char *key, const char *which, json_t *record,
                     const json_t *written);
/* Removes a written document, unless the record, which may be NULL, names it anyway. */
void document_abandon(broker *self, const char *key, const char *which, const json_t *record,
                      const json_t *written);
