/* What a table's cell becomes in a spreadsheet. */
#pragma once
#include "proto/table.h"

enum { SHEET_DECIMALS_MAX = 10, SHEET_TEXT_MAX = 32767 };

typedef enum {
    SHEET_EMPTY,
    SHEET_BOOLEAN,
    SHEET_FLOAT,
    SHEET_FIXED, /* a number with `decimals` places */
    SHEET_DATE,
    SHEET_TIME,
    SHEET_ZONED_TIME,
    SHEET_TEXT,
    SHEET_MISFIT, /* a number or a date that Excel cannot hold, and so is text */
} sheet_kind;

typedef struct {
    sheet_kind kind;
    double number; /* for a date or a time, Excel's count of days */
    size_t decimals;
} sheet_cell;

sheet_cell sheet_cell_of(const table *rows, size_t row, size_t column);
/* Appends valid UTF-8 so that Excel reads the same back. False if it has more than SHEET_TEXT_MAX
 * characters. */
bool sheet_append_text(buffer *out, const char *text, size_t size);
