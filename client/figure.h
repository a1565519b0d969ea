/* An answer's chart with its numbers worked out, for the terminal and for `--chart` to draw. */
#pragma once
#include "proto/chart/chart.h"

typedef struct {
    size_t row;
    double place; /* along the axis */
} figure_point;

typedef struct {
    chart plan; /* its kind is CHART_NONE when there is nothing to draw */
    const table *rows;
    LIST_OF(figure_point) points; /* from left to right, or for bars in row order */
    size_t panel_count;
    size_t label_size; /* the bytes of a label that are worth showing */
    buffer apart;      /* a sentence about the row of a line that has no period, or empty */
} figure;

/* Borrows the rows, and takes the first `row_limit` of them. */
figure figure_of(const json_t *answer, const table *rows, size_t row_limit);
void figure_release(figure *self);
#define AUTO_FIGURE __attribute__((cleanup(figure_release)))

/* The caller frees these two. */
char *figure_label(const figure *self, size_t point);
char *figure_series_name(const figure *self, const chart_series *series);
/* In the series' unit; NaN where it has none. */
double figure_value(const figure *self, const chart_series *series, size_t point);

/* A new object: `kind`, `axis`, `labels`, `places`, `apart`, and `panels`, each a list of
 * {column, name, values}. */
json_t *figure_to_json(const figure *self);
