/* How each thing that the catalog knows is put to a model. A buffer of remarks holds several, with
 * semicolons between them, on one line. The caller sees to privacy. */
#pragma once
#include "planner/context/schema.h"

/* Starts the next remark, and gives back the buffer. */
buffer *remark_next(buffer *remarks);
/* These add nothing when there is nothing to say. */
void remark_add(buffer *remarks, const char *text);
void remark_add_check(buffer *remarks, const catalog_column *column);
/* Such as epoch seconds. ISO dates need no word: a sample shows them. */
void remark_add_form(buffer *remarks, const catalog_column *column);
void remark_add_range(buffer *remarks, const catalog_column *column);
void remark_add_definition(buffer *remarks, const catalog_table *view);
/* The rows of a table of codes. */
void remark_add_rows(buffer *remarks, const dialect *language, const catalog_table *table);

/* Appends up to `most` values as a query would write them. With a NULL `column`, all are quoted. */
void append_values(buffer *out, const dialect *language, const catalog_column *column,
                   const text_list *values, size_t most);
/* Appends the expression that reads a place in a JSON column. */
void append_path_expression(buffer *out, const dialect *language, const catalog_column *column,
                            const catalog_path *path);
/* Appends what is found at such a place, in brackets. */
void append_path_contents(buffer *out, const dialect *language, const catalog_path *path);
