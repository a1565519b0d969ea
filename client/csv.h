/* CSV as spreadsheets save it. */
#pragma once
#include "common/failure.h"

/* A new array with an object for each row that is not blank. Keys are the header's names, trimmed
 * and in lower case; values are trimmed text with invalid UTF-8 mended, and an empty cell is left
 * out. The header is the first row that names one of `columns` (lower case, NULL-terminated), which
 * also tells whether commas, semicolons or tabs divide the cells. A failure names the line. */
json_t *csv_parse(const char *text, size_t size, const char *const *columns, failure *why);

/* A new string without the white space around it, as csv_parse gives a cell. */
json_t *json_text_trimmed(const char *text, size_t size);
