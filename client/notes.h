/* A source's notes: hints, glossary, examples, descriptions and sample questions. */
#pragma once
#include "client/connection.h"

/* The caller owns the result, in which every list and `descriptions` is present. */
json_t *notes_read(connection *broker, const char *source, failure *why);

/* Changes `notes` in place. It runs again, on fresh notes, when another writer came first. */
typedef bool notes_change(json_t *notes, void *argument, failure *why);
bool notes_update(connection *broker, const char *source, notes_change *change, void *argument,
                  failure *why);

/* Shares `items` into `list` ("hints", "glossary", "examples" or "questions"). An item with the
 * same text, term or question as an earlier one replaces it. Returns how many were new. */
size_t notes_add(json_t *notes, const char *list, const json_t *items);
/* The text, term or question that tells an item of `list` from the others. Borrowed. */
const char *notes_item_name(const char *list, const json_t *item);

/* The steps of notes_update, for a caller with its own event loop: send `notes.get`, change
 * notes_from_reply, send notes_put_request, and start again while that reply has `conflict`. */
enum { NOTES_ATTEMPTS_MAX = 20 };
json_t *notes_from_reply(const message *got, failure *why);
message *notes_put_request(const char *source, const message *got, const json_t *notes);
