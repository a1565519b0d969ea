/* One round of mending: what every rule reads, and where it writes. */
#pragma once
#include "sql/edit.h"
#include "sql/inspect.h"

typedef struct {
    const char *text;
    const source_catalog *catalog;
    const sql_dialect *language;
    const sql_tokens *tokens;
    const sql_query *query; /* NULL for the rules that come before parsing */
    sql_edits edits;
    text_list *changes;
} mender;

/* Tells the user of a change, once however often it is made. */
__attribute__((format(printf, 2, 3))) void mender_say(mender *self, const char *format, ...);
/* The same, for another dialect's way to write something. */
void mender_say_respelt(mender *self, const char *what);

/* The caller frees these. A source's label as the query writes it, or NULL when it has none. */
char *mender_label(const mender *self, const sql_source *source);
/* `label.column`, or the column alone where the source has no label. */
char *mender_column(const mender *self, const sql_source *source, const char *written_column);
/* An expression's text, in parentheses if an operator beside it could split it. */
char *mender_operand(const mender *self, const sql_expr *expr);
/* `stem`, with a number after it if the query has that word already. */
char *mender_unused_name(const mender *self, const char *stem);

/* Puts the source's label before a column, in place of any qualifier. */
bool mender_qualify(mender *self, const sql_expr *column, const sql_source *source);
