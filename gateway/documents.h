/* JSON as it enters and leaves the gateway, over HTTP and MCP alike. */
#pragma once
#include "proto/message.h"

/* Of the byte-order mark that begins a file sent as it was saved; 0 for none. */
size_t document_mark_size(const char *text, size_t size);
/* A new object or array from what a caller sent, or NULL. */
json_t *document_parse(const char *text, size_t size, failure *why);
/* A new value from a file in share/askq/gateway, or NULL. */
json_t *document_load(const char *name, failure *why);

/* A new object: the reply's fields without the protocol's own. */
json_t *document_of_reply(const message *reply);
/* A new object: the source of a `source.show` reply, with its catalog's `tables`. */
json_t *document_of_database(const message *reply, failure *why);
/* Turns the tokens of a signed run into links. */
void document_link_run(json_t *run);

/* A new JSON string. */
json_t *document_of_base64(const char *data, size_t size);
