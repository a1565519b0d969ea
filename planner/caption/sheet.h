/* What a result's columns are to a sentence about it. */
#pragma once
#include "planner/caption/tokens.h"
#include "proto/table.h"

/* A model is shown this much of a result, so its caption can name no more. */
enum { ROWS_SHOWN = 20, COLUMNS_SHOWN = 20 };

typedef enum {
    COLUMN_IS_AMOUNT, /* can be higher or lower */
    COLUMN_IS_KEY,    /* a number that stands for something, such as an id */
    COLUMN_IS_TIME,   /* a date, a year, or the number of a month or the like */
    COLUMN_IS_TEXT,
    COLUMN_IS_OTHER,
} column_role;

typedef struct {
    column_role role;
    char *split_name;
    token_list name; /* "unitPrice" gives "unit" and "price" */
} column_sense;

typedef struct {
    const table *rows; /* borrowed */
    column_sense columns[COLUMNS_SHOWN];
    size_t column_count;
    size_t shown_row_count;
    bit_set amounts;
} sheet;

sheet sheet_read(const table *rows);
void sheet_release(sheet *self);
#define AUTO_SHEET __attribute__((cleanup(sheet_release)))

static inline bit_set bit(size_t index)
{
    return (bit_set)1 << index;
}

/* The columns that have this folded word in their names. */
bit_set sheet_columns_called(const sheet *self, const char *word);
/* Whether any word of the column's name is one of `words`, as token_is takes them. */
bool sheet_column_is(const sheet *self, size_t column, const char *words);
/* That part of a cell in a column of times, or 0 if it has none. */
int sheet_date_part(const sheet *self, size_t row, size_t column, date_part part);
/* Whether every cell is a number, and each is beyond the last in one direction, or equal to it. */
bool sheet_is_sorted_by(const sheet *self, size_t column);

bool is_year(double number);
