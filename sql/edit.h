/* Changes to a query's text, gathered by span and made all at once. */
#pragma once
#include "proto/shape.h"
#include "sql/tokens.h"

typedef struct {
    sql_span span;
    char *text;
} sql_edit;

/* Start from {0}. */
typedef LIST_OF(sql_edit) sql_edits;

/* An empty span inserts; insertions at one place keep their order. False, with nothing added, when
 * the span overlaps that of an earlier edit. */
__attribute__((format(printf, 3, 4))) bool sql_replace(sql_edits *self, sql_span span,
                                                       const char *format, ...);
#define SQL_AT(offset) ((sql_span){(offset), (offset)})
/* The caller frees the result. */
char *sql_edits_apply(const sql_edits *self, const char *text);
void sql_edits_release(sql_edits *self);
#define AUTO_EDITS __attribute__((cleanup(sql_edits_release)))

/* `text` between two of `quote`, with any within it doubled. The caller frees it. */
char *sql_quote(const char *text, char quote);
