/* How an answer is drawn. It is chosen once, beside the result, and the terminal, the web page and
 * `--chart` all follow it. The first column lies along the axis, and each other one is a series. */
#pragma once
#include "proto/chart/origin.h"
#include "proto/table.h"

typedef enum { CHART_NONE, CHART_LINE, CHART_BAR, CHART_PIE, CHART_SCATTER } chart_kind;
extern const char *const chart_kind_names[];

typedef struct {
    int64_t column;
    int64_t panel;  /* from 0. The series of one panel share an axis */
    char unit[16];  /* in which an interval is drawn, such as "hours"; else empty */
    double divisor; /* of its amounts, to give that unit */
} chart_series;

typedef struct {
    chart_kind kind;
    LIST_OF(chart_series) series;
    /* For a line whose periods are neither plain numbers nor ISO dates: an array of where each row
     * lies along the axis. Otherwise NULL. */
    json_t *places;
} chart;

extern const shape chart_shape;

/* `origin` may be NULL. Release the result. */
chart chart_choose(const table *rows, const result_origin *origin);
/* What a header without a chart stands for: one that an older worker made. */
chart chart_of_format(const char *format, size_t column_count);
void chart_release(chart *self);
#define AUTO_CHART __attribute__((cleanup(chart_release)))

/* An answer's `format`: sentence, scalar, table, or the chart's kind. */
const char *chart_format(const chart *self, const table *rows);
