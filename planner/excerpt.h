/* Pieces of other people's text, cut to size for a prompt or a message. */
#pragma once
#include "common/buffer.h"
#include <stdbool.h>

/* Appends at most about max_bytes of whole characters, and "..." if that is not all. */
void excerpt_append(buffer *out, const char *text, size_t max_bytes);
/* The same on one line, so that the text cannot pose as a part of the prompt. */
void excerpt_append_line(buffer *out, const char *text, size_t max_bytes);
/* The same between quotes, written as a query would: 'it''s' or "a \"b\"". */
void excerpt_append_literal(buffer *out, const char *text, char quote, size_t max_bytes);

/* Whether the text holds any phrase of a NULL-terminated list, in either case. */
bool contains_any(const char *text, const char *const *phrases);
/* Past any white space. */
const char *skip_space(const char *text);
/* "" for NULL. */
const char *or_empty(const char *text);
