/* Fills in the patterns of a phrasebook. The caller frees each text. */
#pragma once
#include "sql/mend/mender.h"

enum { PATTERN_ARGS_MAX = 3 };

typedef struct {
    const sql_expr *args[PATTERN_ARGS_MAX];
    const char *second; /* stands for $2, if it is not NULL */
    bool is_distinct;
} pattern_values;

/* NULL for a NULL pattern, and when an argument that must be a date cannot be read as one. */
char *pattern_fill(const mender *self, const char *pattern, pattern_values values);
/* An expression as a date or time that the dialect's functions read, or NULL. */
char *pattern_date(const mender *self, const sql_expr *expr);
/* Whether the declared type of its column holds one of these words. */
bool pattern_has_type(const sql_expr *expr, const char *const *words);
