/* Shortening text. */
#pragma once
#include <stddef.h>

/* The size of the longest start of `text` that has whole UTF-8 characters and at most `most` bytes.
 * It stops at a NUL. */
size_t text_cut_size(const char *text, size_t most);
