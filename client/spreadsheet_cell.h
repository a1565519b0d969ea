/* A cell of a CSV file that a spreadsheet is to open as it is. A spreadsheet guesses each cell's
 * type, quoted or not: it computes +1-555-0100, drops the zeros of 00192 and makes a date of 1-2.
 * The one form that it keeps as text, and shows with no mark, is the formula ="TEXT". */
#pragma once
#include "proto/table.h"

typedef enum { DECIMAL_POINT, DECIMAL_COMMA } decimal_mark;

/* What divides cells where numbers are written so. */
char spreadsheet_separator(decimal_mark mark);
void spreadsheet_append_cell(buffer *out, cell value, column_type type, decimal_mark mark);
