/* A file of records that a person saved: a JSON array, JSON Lines or CSV. */
#pragma once
#include "common/failure.h"

/* A new array. Text that starts with [ or { is JSON: each array in it gives its items, and any
 * other value is one record. The rest is CSV, read by csv_parse with `columns`. When `line_key` is
 * given, a file not named .csv or .tsv is instead plain text, and each line that is not blank gives
 * {line_key: line}. The path "-" is standard input. A failure names the file and the line. */
json_t *records_read(const char *path, const char *const *columns, const char *line_key,
                     failure *why);
