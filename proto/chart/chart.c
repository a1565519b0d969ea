#include "proto/chart/chart.h"
#include "common/text.h"
#include "proto/chart/part.h"
#include "proto/chart/timeline.h"
#include "proto/meaning.h"
#include <math.h>

enum {
    SERIES_MAX = 6,
    BARS_MAX = 25,
    SLICES_MAX = 8,
    PLACES_MAX = 600,
    SHARED_AXIS_RATIO = 10, /* past it, the smaller series would lie flat */
};

const char *const chart_kind_names[] = {"none", "line", "bar", "pie", "scatter", NULL};

static const shape_field series_fields[] = {
    {"column", AS_INTEGER(chart_series, column), .required = true},
    {"panel", AS_INTEGER(chart_series, panel), .required = true},
    {"unit", AS_CHARS(chart_series, unit)},
    {"divisor", AS_NUMBER(chart_series, divisor), .fallback = 1},
};
static const shape series_shape = {SHAPE_OF(chart_series, series_fields)};

static const shape_field chart_fields[] = {
    {"kind", AS_CHOICE(chart, kind, chart_kind_names), .required = true},
    {"series", AS_STRUCTS(chart, series, series_shape)},
    {"places", AS_JSON(chart, places)},
};
const shape chart_shape = {SHAPE_OF(chart, chart_fields)};

void chart_release(chart *self)
{
    shape_release(&chart_shape, self);
}

static bool is_sorted_by_an_amount(const table *rows)
{
    for (size_t column = 1; column < table_column_count(rows); column++) {
        trend amounts = {0};
        double amount;
        for (size_t row = 0; row < table_row_count(rows); row++)
            if (table_cell_amount(rows, row, column, &amount))
                trend_add(&amounts, amount);
        if (trend_is_sorted(amounts))
            return true;
    }
    return false;
}

static bool same_label(const table *rows, size_t row, size_t other)
{
    AUTO_BUFFER buffer left = {0};
    AUTO_BUFFER buffer right = {0};
    cell_append_text(&left, table_cell(rows, row, 0));
    cell_append_text(&right, table_cell(rows, other, 0));
    return table_cell(rows, row, 0).kind == table_cell(rows, other, 0).kind &&
           text_equal(buffer_text(&left), buffer_text(&right));
}

/* Each bar needs a label of its own. */
static bool fits_bars(const table *rows)
{
    if (table_row_count(rows) > BARS_MAX)
        return false;
    for (size_t row = 1; row < table_row_count(rows); row++)
        for (size_t other = 0; other < row; other++)
            if (same_label(rows, row, other))
                return false;
    return true;
}

/* Shares add up to 1 or to 100, give or take their rounding. */
static bool holds_shares(const table *rows)
{
    if (table_column_count(rows) != 2 || table_row_count(rows) > SLICES_MAX)
        return false;
    double sum = 0;
    for (size_t row = 0; row < table_row_count(rows); row++) {
        double share;
        if (!table_cell_number(rows, row, 1, &share) || share < 0)
            return false;
        sum += share;
    }
    if (table_column_type(rows, 1) == COLUMN_INTEGER)
        return sum == 100;
    return fabs(sum - 1) < 0.011 || fabs(sum - 100) < 0.5;
}

/* Whether each row sums up a group, rather than being one record. */
static bool is_summary(const table *rows, const result_origin *origin)
{
    return origin ? origin->is_grouped : column_is_named_as_total(rows, 1);
}

static chart chart_over_periods(const table *rows, const result_origin *origin)
{
    AUTO_TIMELINE timeline times = timeline_of(rows);
    /* Rows that share a period are records, and no series. */
    if (timeline_repeats(&times))
        return (chart){0};
    bool is_ranking = origin ? origin->is_ranked || origin->is_top
                             : !trend_is_sorted(times.course) && is_sorted_by_an_amount(rows);
    if (is_ranking)
        return (chart){.kind =
                           is_summary(rows, origin) && fits_bars(rows) ? CHART_BAR : CHART_NONE};
    if (times.course.count < 2)
        return (chart){.kind = CHART_BAR};
    timeline_unwrap(&times);
    if (times.is_plain)
        return (chart){.kind = CHART_LINE};
    return times.count > PLACES_MAX
               ? (chart){0}
               : (chart){.kind = CHART_LINE, .places = timeline_to_json(&times)};
}

static chart_kind kind_over_amounts(const table *rows, const result_origin *origin)
{
    /* In a histogram, such as ratings and their counts, the first column says what is counted. */
    bool is_grouping =
        origin ? origin->columns.items[0].kind != ORIGIN_AMOUNT
               : table_column_type(rows, 0) == COLUMN_INTEGER && !column_is_named_as_total(rows, 0);
    if (is_grouping && is_summary(rows, origin) && fits_bars(rows))
        return CHART_BAR;
    /* The largest few of one amount say nothing of how it goes with another. */
    bool is_top = origin && origin->is_top && table_row_count(rows) <= BARS_MAX;
    bool is_plain_pair = table_column_count(rows) == 2 && !*table_column_meaning(rows, 0);
    return is_plain_pair && !is_top ? CHART_SCATTER : CHART_NONE;
}

static column_part part_of(const table *rows, size_t column, const result_origin *origin)
{
    return column_part_of(rows, column,
                          origin ? &origin->columns.items[column] : &(column_origin){0});
}

static chart chart_without_series(const table *rows, const result_origin *origin)
{
    size_t columns = table_column_count(rows);
    if (table_row_count(rows) < 2 || columns < 2 || columns > 1 + SERIES_MAX)
        return (chart){0};
    for (size_t column = 1; column < columns; column++)
        if (part_of(rows, column, origin) != PART_AMOUNT)
            return (chart){0};
    chart_kind kind = CHART_NONE;
    switch (part_of(rows, 0, origin)) {
    case PART_PERIOD:
        return chart_over_periods(rows, origin);
    case PART_LABEL:
        if (fits_bars(rows))
            kind = holds_shares(rows) ? CHART_PIE : CHART_BAR;
        break;
    case PART_KEY:
        if (origin && origin->is_grouped && fits_bars(rows))
            kind = CHART_BAR;
        break;
    case PART_AMOUNT:
        kind = kind_over_amounts(rows, origin);
        break;
    case PART_NONE:
        break;
    }
    return (chart){.kind = kind};
}

static double largest_of(const table *rows, size_t column)
{
    double largest = 0;
    double amount;
    for (size_t row = 0; row < table_row_count(rows); row++)
        if (table_cell_amount(rows, row, column, &amount))
            largest = fmax(largest, fabs(amount));
    return largest;
}

static void choose_unit(chart_series *series, double largest_s)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"seconds", 1}, {"minutes", 60}, {"hours", 3600}, {"days", 86400}};
    size_t fitting = COUNT_OF(units) - 1;
    while (fitting > 0 && largest_s < 3 * units[fitting].seconds)
        fitting--;
    (void)snprintf(series->unit, sizeof series->unit, "%s", units[fitting].name);
    series->divisor = units[fitting].seconds;
}

/* The sizes of the series that share an axis. */
typedef struct {
    const chart_series *first; /* NULL while it is empty */
    double smallest;
    double largest;
} panel;

static bool panel_takes(const panel *self, const table *rows, size_t column, double size)
{
    if (!self->first)
        return true;
    const char *meaning = table_column_meaning(rows, (size_t)self->first->column);
    return text_equal(meaning, table_column_meaning(rows, column)) &&
           (size == 0 ||
            fmax(self->largest, size) <= SHARED_AXIS_RATIO * fmin(self->smallest, size));
}

static void add_series(chart *self, const table *rows)
{
    for (size_t column = 1; column < table_column_count(rows); column++)
        *LIST_ADD(&self->series) = (chart_series){.column = (int64_t)column, .divisor = 1};
    panel panels[SERIES_MAX] = {0};
    for (size_t i = 0; i < self->series.count; i++) {
        chart_series *series = &self->series.items[i];
        size_t column = (size_t)series->column;
        double size = largest_of(rows, column);
        while (!panel_takes(&panels[series->panel], rows, column, size))
            series->panel++;
        panel *home = &panels[series->panel];
        if (!home->first)
            *home = (panel){.first = series, .smallest = INFINITY};
        home->smallest = size > 0 ? fmin(home->smallest, size) : home->smallest;
        home->largest = fmax(home->largest, size);
    }
    for (size_t i = 0; i < self->series.count; i++) {
        chart_series *series = &self->series.items[i];
        if (text_equal(table_column_meaning(rows, (size_t)series->column), MEANING_INTERVAL))
            choose_unit(series, panels[series->panel].largest);
    }
}

chart chart_choose(const table *rows, const result_origin *origin)
{
    bool is_known = origin && origin->columns.count == table_column_count(rows);
    chart self = chart_without_series(rows, is_known ? origin : NULL);
    if (self.kind != CHART_NONE)
        add_series(&self, rows);
    return self;
}

chart chart_of_format(const char *format, size_t column_count)
{
    chart self = {0};
    for (chart_kind kind = CHART_LINE; chart_kind_names[kind]; kind++)
        if (text_equal(format, chart_kind_names[kind]))
            self.kind = kind;
    for (size_t column = 1; self.kind != CHART_NONE && column < column_count; column++)
        *LIST_ADD(&self.series) = (chart_series){.column = (int64_t)column, .divisor = 1};
    return self;
}

const char *chart_format(const chart *self, const table *rows)
{
    if (table_row_count(rows) == 0)
        return "sentence";
    if (table_row_count(rows) == 1 && table_column_count(rows) == 1)
        return "scalar";
    /* A program that draws by the format alone takes every series for plain numbers. */
    for (size_t i = 0; i < self->series.count; i++)
        if (*table_column_meaning(rows, (size_t)self->series.items[i].column))
            return "table";
    return self->kind == CHART_NONE ? "table" : chart_kind_names[self->kind];
}
