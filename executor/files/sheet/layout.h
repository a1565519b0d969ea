/* Which row of a sheet names its columns. */
#pragma once
#include "executor/files/sheet/column.h"

enum { HEAD_ROWS = 2 * HEADER_ROW_MAX, SHEET_COLUMNS_MAX = 2000 };

/* A sheet's first rows, each with as many cells as it has fields. */
typedef LIST_OF(text_list) sheet_head;

void sheet_head_release(sheet_head *self);
#define AUTO_HEAD __attribute__((cleanup(sheet_head_release)))

/* The fields of its longest row. */
size_t head_width(const sheet_head *self);
/* How well a delimiter splits the head: the number of rows that have the usual count of fields, or
 * 0 if that is one. */
size_t head_regularity(const sheet_head *self);

/* Sets *row to the header's number, from 1, or to 0 when the option says that there is none. If it
 * cannot tell, it adds a refusal and gives false. */
bool head_find_header(const sheet_head *self, const file_options *options, int64_t *row,
                      remark_list *remarks);
/* Whether the row after the header gives units, such as "kg" or "(EUR)", in place of values. */
bool head_has_units(const sheet_head *self, int64_t header_row);
