/* Results that arrive as JSON, turned into tables with every value exact. */
#pragma once
#include "executor/source/call.h"

/* A new value, or NULL for text that is not JSON. A NUL must follow the text. A number that neither
 * an int64 nor a double would give back digit for digit becomes a string. */
json_t *json_rows_parse(const char *text, size_t size);

typedef struct {
    const char *name; /* the server's; NULL ends a list, with the type for all other names */
    column_type type;
} json_rows_type;

typedef struct {
    const char *name_field; /* in a column's description */
    const char *type_field;
    const json_rows_type *types;
} json_rows_format;

/* `columns` is an array of descriptions, and `rows` an array of arrays. The call's caps apply, and
 * `cut` says that the server left rows out. The caller releases the table; NULL on failure. */
bytes *json_rows_to_table(const json_rows_format *format, const json_t *columns, const json_t *rows,
                          bool cut, source_call *call, failure *why);
