/* Makes a table of rows of text, as people lay them out in a CSV file or a worksheet. It sees every
 * row twice: to learn the layout and the types, and then to write the table as plain CSV. */
#pragma once
#include "executor/files/sheet/layout.h"

typedef struct sheet sheet;

/* With as many cells as the row has fields, without the spaces round them. */
typedef struct {
    int64_t number; /* from 1 */
    const span *cells;
    size_t count;
} sheet_row;

span sheet_trim(span text);

/* Borrows its arguments. NULL when there is no table to be found, which adds a refusal. */
sheet *sheet_new(const sheet_head *head, sheet_habits habits, remark_list *remarks);
void sheet_destroy(sheet **self);
#define AUTO_SHEET __attribute__((cleanup(sheet_destroy)))

/* False when the row makes the file unreadable, which adds a refusal. */
bool sheet_observe(sheet *self, sheet_row row);
/* Adds that refusal for a row that is too long to be passed. */
void sheet_refuse_long_row(sheet *self, int64_t number);
/* After the last row has been observed. */
void sheet_settle(sheet *self);

size_t sheet_width(const sheet *self);
/* NULL for a column that is left out, having neither name nor values. */
const sheet_column *sheet_column_at(const sheet *self, size_t index);
/* Appends a line, whose first field is a filler, unless the row is no part of the table. */
bool sheet_append(sheet *self, sheet_row row, buffer *out);
