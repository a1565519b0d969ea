#include "executor/files/sheet/layout.h"

#define DIGITS "0123456789"

enum { PREAMBLE_ROWS_MAX = 30, YEAR_MIN = 1900, YEAR_MAX = 2100 };

typedef enum { SORT_NOTHING, SORT_WORD, SORT_YEAR, SORT_NUMBER, SORT_DATE } cell_sort;

typedef struct {
    size_t filled;
    size_t typed; /* numbers and dates */
} row_census;

void sheet_head_release(sheet_head *self)
{
    for (size_t i = 0; i < self->count; i++)
        text_list_release(&self->items[i]);
    free(self->items);
    *self = (sheet_head){0};
}

size_t head_width(const sheet_head *self)
{
    size_t width = 0;
    for (size_t i = 0; i < self->count; i++)
        width = self->items[i].count > width ? self->items[i].count : width;
    return width;
}

static cell_sort sort_at(const sheet_head *self, size_t row, size_t column)
{
    if (row >= self->count || column >= self->items[row].count)
        return SORT_NOTHING;
    span text = span_of(self->items[row].items[column]);
    cell_readings readings;
    cell_read(text, &readings);
    if (readings.form == FORM_DATE)
        return SORT_DATE;
    if (readings.form != FORM_NUMBER)
        return readings.form == FORM_EMPTY ? SORT_NOTHING : SORT_WORD;
    double value = readings.fits[MARK_POINT] ? readings.numbers[MARK_POINT].value : 0;
    return text.size == 4 && value >= YEAR_MIN && value <= YEAR_MAX ? SORT_YEAR : SORT_NUMBER;
}

static row_census census_at(const sheet_head *self, size_t row)
{
    row_census census = {0};
    for (size_t i = 0; row < self->count && i < self->items[row].count; i++) {
        cell_sort sort = sort_at(self, row, i);
        census.filled += sort != SORT_NOTHING;
        census.typed += sort > SORT_WORD;
    }
    return census;
}

/* The most common of the values above 0, the larger of two that tie, and how often it comes. */
static size_t most_common(const size_t *values, size_t count, size_t *times)
{
    size_t best = 0;
    *times = 0;
    for (size_t i = 0; i < count; i++) {
        size_t equal = 0;
        for (size_t j = 0; values[i] > 0 && j < count; j++)
            equal += values[j] == values[i];
        if (equal > *times || (equal == *times && values[i] > best)) {
            best = values[i];
            *times = equal;
        }
    }
    return best;
}

size_t head_regularity(const sheet_head *self)
{
    size_t fields[HEAD_ROWS] = {0};
    for (size_t row = 0; row < self->count; row++) {
        const text_list *cells = &self->items[row];
        fields[row] = cells->count == 1 && !*cells->items[0] ? 0 : cells->count;
    }
    size_t times;
    return most_common(fields, self->count, &times) > 1 ? times : 0;
}

static size_t next_filled_row(const sheet_head *self, size_t row)
{
    row++;
    while (row < self->count && census_at(self, row).filled == 0)
        row++;
    return row;
}

/* The first row that is too wide for a title. */
static size_t first_wide_row(const sheet_head *self)
{
    size_t filled[HEAD_ROWS] = {0};
    for (size_t row = 0; row < self->count; row++)
        filled[row] = census_at(self, row).filled;
    size_t times;
    size_t usual = most_common(filled, self->count, &times);
    size_t row = 0;
    while (row < self->count && filled[row] * 2 <= usual)
        row++;
    /* pandas leaves the name of its index empty. */
    bool follows_index_header = row == 1 && usual == 2 && self->items[0].count == 2 &&
                                !*self->items[0].items[0] && filled[0] == 1;
    return follows_index_header ? 0 : row;
}

/* As over the row names of pandas or R, or the corner of a cross table. The row under it is wider,
 * but is data. */
static bool lacks_only_first_name(const sheet_head *self, size_t row)
{
    return sort_at(self, row, 0) == SORT_NOTHING && sort_at(self, row + 1, 0) != SORT_NOTHING &&
           census_at(self, row).filled + 1 == self->items[row + 1].count;
}

/* Details of an export, or a row of group names, can be as wide as that. The header is then a later
 * row of words alone, with values under it, that is wider or stands after a gap. */
static size_t find_header(const sheet_head *self)
{
    size_t header = first_wide_row(self);
    if (lacks_only_first_name(self, header))
        return header;
    size_t widest = census_at(self, header).filled;
    bool has_values = false; /* whether a table seems to have begun */
    for (size_t row = header + 1; row < self->count && row < PREAMBLE_ROWS_MAX; row++) {
        row_census here = census_at(self, row);
        bool is_wider = here.filled > widest;
        bool is_after_gap = here.filled == widest && census_at(self, row - 1).filled == 0;
        size_t below = next_filled_row(self, row);
        /* Else it is only a row with a stray delimiter. */
        bool is_over_as_many = below < self->count && self->items[below].count >= here.filled;
        bool is_over_values = is_over_as_many && census_at(self, below).typed > 0;
        bool dwarfs = is_over_as_many && here.filled >= 2 * widest && widest <= 2 &&
                      census_at(self, below).filled > widest;
        if (here.typed == 0 && (is_wider || is_after_gap) && (is_over_values || dwarfs) &&
            (!has_values || widest <= 2) && (is_wider || census_at(self, header).typed > 0))
            header = row;
        has_values |= here.typed > 0;
        widest = here.filled > widest ? here.filled : widest;
    }
    return header;
}

/* Years and dates can be names, over columns of amounts. */
static bool looks_like_values(const sheet_head *self, size_t row)
{
    size_t below = next_filled_row(self, row);
    bool is_like_below = false;
    for (size_t i = 0; i < self->items[row].count; i++) {
        cell_sort here = sort_at(self, row, i);
        cell_sort under = sort_at(self, below, i);
        if (here == SORT_WORD && under > SORT_WORD)
            return false;
        is_like_below |= here == SORT_NUMBER || (here > SORT_WORD && here == under);
    }
    return is_like_below;
}

bool head_find_header(const sheet_head *self, const file_options *options, int64_t *row,
                      remark_list *remarks)
{
    bool is_said = options->header_row != HEADER_ROW_UNSAID;
    size_t found = is_said ? 0 : find_header(self);
    *row = is_said ? options->header_row : (int64_t)found + 1;
    if (first_wide_row(self) == self->count)
        remark_add(remarks, REMARK_REFUSED, NULL, "it is empty");
    else if (*row > (int64_t)self->count)
        remark_add(remarks, REMARK_REFUSED, NULL, "it has no row %lld to take as the header",
                   (long long)*row);
    else if (!is_said && looks_like_values(self, found))
        remark_add(remarks, REMARK_REFUSED, NULL,
                   "row %lld may be a header or values: give --header-row %lld if it names the "
                   "columns, or --header-row 0 if no row does%s",
                   (long long)*row, (long long)*row,
                   found == 1 && self->items[0].count == 1
                       ? "; if there is one column, with commas in its values, give --delimiter ';'"
                       : "");
    else
        return true;
    return false;
}

bool head_has_units(const sheet_head *self, int64_t header_row)
{
    size_t row = (size_t)header_row;
    row_census here = census_at(self, row);
    if (header_row == 0 || here.filled == 0 || here.typed > 0)
        return false;
    size_t below = next_filled_row(self, row);
    bool has_unit = false;
    for (size_t i = 0; i < self->items[row].count; i++) {
        const char *text = self->items[row].items[i];
        cell_readings readings;
        cell_read(span_of(text), &readings);
        bool is_over_value = readings.form == FORM_WORD && sort_at(self, below, i) > SORT_WORD &&
                             sort_at(self, below + 1, i) != SORT_WORD;
        if (readings.form == FORM_EMPTY || readings.form == FORM_MISSING)
            continue;
        /* A1 is a code, and a lone column's first word is no more a unit than its second. */
        bool may_be_bare_unit = is_over_value && head_width(self) > 1 && !strpbrk(text, DIGITS);
        if (!may_be_bare_unit && !strchr("([", *text))
            return false;
        has_unit |= is_over_value;
    }
    return has_unit && census_at(self, below).typed > 0;
}
