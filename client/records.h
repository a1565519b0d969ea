/* A file of records that a person saved: a JSON array, JSON Lines or CSV. */
#pragma once
#include "common/buffer.h"
#include "common/failure.h"

enum { RECORDS_MAX_BYTES = 64 << 20 };

/* A new array, from JSON or else from CSV, which csv_parse reads with `columns`. The path "-" is
 * standard input. A failure names the file and the line. */
json_t *records_read(const char *path, const char *const *columns, failure *why);

/* Its steps, for a reader of more forms. */
bool records_check_encoding(const buffer *content, failure *why);
/* It starts with [ or {, and is not named .txt. */
bool records_are_json(const char *name, const char *text);
bool records_named_as_table(const char *name);
/* A new array: each array in the text gives its items, and any other value is one record. */
json_t *records_parse_json(const char *text, size_t size, failure *why);
