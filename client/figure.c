#include "client/figure.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/chart/period.h"
#include "proto/meaning.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DATE_SIZE = sizeof "2024-01-31" - 1 };

static void append_shown(buffer *out, cell value)
{
    if (value.kind == CELL_NULL)
        buffer_append_text(out, "NULL");
    else if (value.kind == CELL_FLOAT && isfinite(value.real))
        buffer_printf(out, "%.15g", value.real);
    else
        cell_append_text(out, value);
}

static bool fits_table(const chart *plan, const table *rows)
{
    for (size_t i = 0; i < plan->series.count; i++)
        if ((size_t)plan->series.items[i].column >= table_column_count(rows) ||
            (size_t)plan->series.items[i].panel > i)
            return false;
    return plan->series.count > 0;
}

static double place_of(const figure *self, size_t row)
{
    if (self->plan.kind == CHART_BAR || self->plan.kind == CHART_PIE)
        return (double)row;
    if (self->plan.places) {
        const json_t *place = json_array_get(self->plan.places, row);
        return json_is_number(place) ? json_number_value(place) : NAN;
    }
    period when = period_of(self->rows, row, 0);
    return when.form == PERIOD_NONE ? NAN : when.place;
}

static int compare_points(const void *left, const void *right)
{
    double difference = ((const figure_point *)left)->place - ((const figure_point *)right)->place;
    return (difference > 0) - (difference < 0);
}

static void set_apart(figure *self, size_t row)
{
    buffer_printf(&self->apart, "Not drawn, since %s is NULL:", table_column_name(self->rows, 0));
    for (size_t i = 0; i < self->plan.series.count; i++) {
        size_t column = (size_t)self->plan.series.items[i].column;
        buffer_printf(&self->apart, "%s %s ", i ? "," : "", table_column_name(self->rows, column));
        append_shown(&self->apart, table_cell(self->rows, row, column));
    }
}

/* As are the days and months that date_trunc gives. */
static bool all_are_midnights(const figure *self)
{
    for (size_t i = 0; i < self->points.count; i++) {
        size_t row = self->points.items[i].row;
        cell label = table_cell(self->rows, row, 0);
        if (label.kind == CELL_NULL)
            continue;
        if (period_of(self->rows, row, 0).form != PERIOD_DATE || label.size <= DATE_SIZE ||
            !text_starts_with(label.text + DATE_SIZE + 1, "00:00:00") || strchr(label.text, '.'))
            return false;
    }
    return true;
}

figure figure_of(const json_t *answer, const table *rows, size_t row_limit)
{
    figure self = {.rows = rows};
    shape_decode(&chart_shape, field(answer, "chart"), &self.plan, (shape_rules){.lenient = true},
                 NULL);
    if (!fits_table(&self.plan, rows))
        self.plan.kind = CHART_NONE;
    if (self.plan.kind == CHART_NONE)
        return self;
    for (size_t row = 0; row < table_row_count(rows) && row < row_limit; row++) {
        double place = place_of(&self, row);
        if (!isnan(place))
            *LIST_ADD(&self.points) = (figure_point){row, place};
        else if (self.plan.kind == CHART_LINE && self.apart.size == 0)
            set_apart(&self, row);
    }
    if (self.points.count == 0) {
        self.plan.kind = CHART_NONE;
        return self;
    }
    qsort(self.points.items, self.points.count, sizeof *self.points.items, compare_points);
    for (size_t i = 0; i < self.plan.series.count; i++)
        self.panel_count += (size_t)self.plan.series.items[i].panel == self.panel_count;
    self.label_size = all_are_midnights(&self) ? DATE_SIZE : SIZE_MAX;
    return self;
}

void figure_release(figure *self)
{
    chart_release(&self->plan);
    free(self->points.items);
    buffer_release(&self->apart);
}

char *figure_label(const figure *self, size_t point)
{
    buffer label = {0};
    append_shown(&label, table_cell(self->rows, self->points.items[point].row, 0));
    if (label.size > self->label_size)
        buffer_truncate(&label, self->label_size);
    return buffer_take(&label);
}

char *figure_series_name(const figure *self, const chart_series *series)
{
    const char *name = table_column_name(self->rows, (size_t)series->column);
    return series->unit[0] ? text_format("%s (%s)", name, series->unit) : text_copy(name);
}

double figure_value(const figure *self, const chart_series *series, size_t point)
{
    double amount;
    size_t row = self->points.items[point].row;
    bool has_one = table_cell_amount(self->rows, row, (size_t)series->column, &amount);
    return has_one ? amount / series->divisor : NAN;
}

static json_t *series_to_json(const figure *self, const chart_series *series)
{
    json_t *values = json_array();
    for (size_t point = 0; point < self->points.count; point++) {
        double value = figure_value(self, series, point);
        json_array_append_new(values, isfinite(value) ? json_real(value) : json_null());
    }
    AUTO_FREE char *name = figure_series_name(self, series);
    return json_pack("{sIssso}", "column", (json_int_t)series->column, "name", name, "values",
                     values);
}

json_t *figure_to_json(const figure *self)
{
    json_t *labels = json_array();
    json_t *places = json_array();
    for (size_t point = 0; point < self->points.count; point++) {
        AUTO_FREE char *label = figure_label(self, point);
        json_array_append_new(labels, json_text(label, strlen(label)));
        json_array_append_new(places, json_real(self->points.items[point].place));
    }
    json_t *panels = json_array();
    for (size_t panel = 0; panel < self->panel_count; panel++)
        json_array_append_new(panels, json_array());
    for (size_t i = 0; i < self->plan.series.count; i++) {
        const chart_series *series = &self->plan.series.items[i];
        json_array_append_new(json_array_get(panels, (size_t)series->panel),
                              series_to_json(self, series));
    }
    return json_pack("{sssssssososo}", "kind", chart_kind_names[self->plan.kind], "axis",
                     table_column_name(self->rows, 0), "apart", buffer_text(&self->apart), "labels",
                     labels, "places", places, "panels", panels);
}
