/* Picks how to show an answer. */
#include "proto/table_header.h"
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { SERIES_MAX = 6, BARS_MAX = 25, SLICES_MAX = 8, YEAR_MIN = 1800, YEAR_MAX = 2200 };

typedef bool cell_test(const table *self, size_t row, size_t column);

/* Whether the column has a value, and every value passes. */
static bool all_cells(const table *self, size_t column, cell_test *passes)
{
    bool any = false;
    for (size_t row = 0; row < table_row_count(self); row++) {
        if (table_cell(self, row, column).kind == CELL_NULL)
            continue;
        if (!passes(self, row, column))
            return false;
        any = true;
    }
    return any;
}

static bool is_number(const table *self, size_t row, size_t column)
{
    double number;
    return table_cell_number(self, row, column, &number);
}

static bool is_label(const table *self, size_t row, size_t column)
{
    cell_kind kind = table_cell(self, row, column).kind;
    return (kind == CELL_TEXT || kind == CELL_BOOLEAN) && !is_number(self, row, column);
}

/* A 9 in the pattern stands for any digit. */
static bool starts_like(const char *text, const char *pattern)
{
    for (; *pattern; text++, pattern++)
        if (*pattern == '9' ? !isdigit((unsigned char)*text) : *text != *pattern)
            return false;
    return true;
}

static bool is_year(double number)
{
    return number >= YEAR_MIN && number <= YEAR_MAX && number == floor(number);
}

static bool is_time(const table *self, size_t row, size_t column)
{
    double number;
    if (table_cell_number(self, row, column, &number))
        return is_year(number) && strcasecmp(table_column_name(self, column), "year") == 0;
    cell value = table_cell(self, row, column);
    if (value.kind != CELL_TEXT || !starts_like(value.text, "9999"))
        return false;
    if (value.size == sizeof "9999" - 1)
        return is_year(strtod(value.text, NULL));
    if (value.size == sizeof "9999-99" - 1)
        return starts_like(value.text, "9999-99");
    return starts_like(value.text, "9999-99-99");
}

static bool has_only_series(const table *self)
{
    size_t columns = table_column_count(self);
    if (columns < 2 || columns > 1 + SERIES_MAX)
        return false;
    for (size_t column = 1; column < columns; column++)
        if (!all_cells(self, column, is_number))
            return false;
    return true;
}

/* Shares add up to 1 or to 100, give or take their rounding. */
static bool holds_shares(const table *self)
{
    if (table_column_count(self) != 2 || table_row_count(self) > SLICES_MAX)
        return false;
    double sum = 0;
    for (size_t row = 0; row < table_row_count(self); row++) {
        double share;
        if (!table_cell_number(self, row, 1, &share) || share < 0)
            return false;
        sum += share;
    }
    if (table_column_type(self, 1) == COLUMN_INTEGER)
        return sum == 100;
    return fabs(sum - 1) < 0.011 || fabs(sum - 100) < 0.5;
}

const char *table_pick_format(const table *self)
{
    size_t rows = table_row_count(self);
    if (rows == 0)
        return "sentence";
    if (rows == 1)
        return table_column_count(self) == 1 ? "scalar" : "table";
    if (!has_only_series(self))
        return "table";
    if (all_cells(self, 0, is_time))
        return "line";
    if (rows <= BARS_MAX && all_cells(self, 0, is_label))
        return holds_shares(self) ? "pie" : "bar";
    if (table_column_count(self) == 2 && all_cells(self, 0, is_number))
        return "scatter";
    return "table";
}
