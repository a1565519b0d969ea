/* Strings and UTF-8. */
#pragma once
#include "common/buffer.h"
#include <stdbool.h>
#include <stdint.h>

/* The caller frees these. text_copy(NULL) is NULL. */
char *text_copy(const char *text);
char *text_copy_size(const char *text, size_t size);
__attribute__((format(printf, 1, 2))) char *text_format(const char *format, ...);

/* NULL equals nothing, not even NULL. */
bool text_equal(const char *left, const char *right);
bool text_starts_with(const char *text, const char *prefix);
/* Whether `text` is one of the strings in a NULL-terminated list. */
bool text_in(const char *text, const char *const *list);
/* The slips of one letter between two names, in any case. SIZE_MAX when one is too long for a name.
 */
size_t text_distance(const char *left, const char *right);
/* The string of a NULL-terminated list that `text` is most likely a misspelling of; NULL when none
 * is near. */
const char *text_nearest(const char *text, const char *const *list);

/* FNV-1a: quick, and no defence against chosen input. */
uint32_t text_hash(const char *text, size_t size);

bool text_is_utf8(const char *text, size_t size);
/* Appends `text` with U+FFFD in place of each invalid byte. */
void text_append_utf8(buffer *out, const char *text, size_t size);
/* Appends two lower-case digits for each byte. */
void text_append_hex(buffer *out, const void *data, size_t size);
/* Appends the shortest text that reads back as the same finite double, such as 0.1 or 2.0. */
void text_append_double(buffer *out, double value);
