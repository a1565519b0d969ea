#include "client/cli/show/plot.h"
#include "client/console/terminal.h"
#include "client/figure.h"
#include "common/memory.h"
#include "common/text.h"
#include <math.h>
#include <string.h>

enum {
    PLOT_WIDTH_MAX = 72,
    PLOT_WIDTH_MIN = 8,
    PLOT_HEIGHT = 10,
    LABEL_WIDTH_MAX = 24,
    VALUE_WIDTH = 14,
    BARS_MAX = 60,
    /* A Braille character is two dots wide and four high. */
    DOTS_ACROSS = 2,
    DOTS_DOWN = 4,
};

typedef struct {
    double low;
    double high;
} range;

static void range_include(range *self, double value)
{
    self->low = fmin(self->low, value);
    self->high = fmax(self->high, value);
}

/* From 0 to 1. Halving first keeps the widest ranges finite. */
static double range_share(range self, double value)
{
    double span = self.high / 2 - self.low / 2;
    return span > 0 ? (value / 2 - self.low / 2) / span : 0.5;
}

/* The series that share an axis. */
typedef struct {
    const figure *whole;
    LIST_OF(chart_series) series;
} panel;

static range range_of_series(const panel *self, range start)
{
    /* fmin and fmax pass over a NaN. */
    for (size_t at = 0; at < self->whole->points.count; at++)
        for (size_t i = 0; i < self->series.count; i++)
            range_include(&start, figure_value(self->whole, &self->series.items[i], at));
    return start;
}

static style series_style(const chart_series *series)
{
    return (style)(STYLE_SERIES + (series->column - 1) % SERIES_STYLES);
}

static size_t width_beside(size_t taken)
{
    size_t available = terminal_width(stdout);
    size_t left = available > taken + PLOT_WIDTH_MIN ? available - taken : PLOT_WIDTH_MIN;
    return left < PLOT_WIDTH_MAX ? left : PLOT_WIDTH_MAX;
}

static char *label_of(const figure *drawing, size_t at)
{
    AUTO_FREE char *raw = figure_label(drawing, at);
    buffer label = {0};
    append_harmless(&label, raw, strlen(raw));
    return buffer_take(&label);
}

/* A lone series with no unit is named by the table above. */
static void print_legend(const panel *self)
{
    if (self->whole->plan.series.count == 1 && !self->series.items[0].unit[0])
        return;
    for (size_t i = 0; i < self->series.count; i++) {
        AUTO_FREE char *name = figure_series_name(self->whole, &self->series.items[i]);
        say(stdout, series_style(&self->series.items[i]), "■ ");
        say(stdout, STYLE_PLAIN, "%s  ", name);
    }
    putchar('\n');
}

static void print_bar(range values, double value, size_t width, style look)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    double zero = round(range_share(values, 0) * (double)width);
    double tip = range_share(values, value) * (double)width;
    double start = value < 0 ? round(tip) : zero;
    size_t length = (size_t)lround(8 * fmax(0, value < 0 ? zero - start : tip - start));
    AUTO_BUFFER buffer bar = {0};
    for (size_t index = 0; index < length / 8; index++)
        buffer_append_text(&bar, "█");
    say(stdout, look, "%*s%s%s", (int)start, "", buffer_text(&bar), eighths[length % 8]);
}

static void print_bars(const panel *self)
{
    const figure *whole = self->whole;
    size_t label_width = 0;
    double total = 0;
    for (size_t at = 0; at < whole->points.count; at++) {
        AUTO_FREE char *label = label_of(whole, at);
        label_width = text_width(label) > label_width ? text_width(label) : label_width;
        total += fmax(0, figure_value(whole, self->series.items, at));
    }
    label_width = label_width < LABEL_WIDTH_MAX ? label_width : LABEL_WIDTH_MAX;
    range values = range_of_series(self, (range){0, 0});
    size_t width = width_beside(label_width + VALUE_WIDTH + 2);
    for (size_t at = 0; at < whole->points.count; at++) {
        AUTO_FREE char *label = label_of(whole, at);
        for (size_t i = 0; i < self->series.count; i++) {
            size_t used = print_within(stdout, STYLE_PLAIN, i == 0 ? label : "", label_width);
            printf("%*s", (int)(label_width - used + 2), "");
            double value = figure_value(whole, &self->series.items[i], at);
            if (isfinite(value)) {
                print_bar(values, value, width, series_style(&self->series.items[i]));
                if (whole->plan.kind == CHART_PIE && total > 0)
                    say(stdout, STYLE_DIM, " %.1f%%", 100 * value / total);
                else
                    say(stdout, STYLE_DIM, fabs(value) >= 1e7 ? " %.12g" : " %.7g", value);
            }
            putchar('\n');
        }
    }
}

typedef struct {
    size_t width;
    unsigned char dots[PLOT_HEIGHT][PLOT_WIDTH_MAX];
    style looks[PLOT_HEIGHT][PLOT_WIDTH_MAX];
} canvas;

typedef struct {
    double across;
    double up;
} point; /* both from 0 to 1 */

static void draw_dot(canvas *self, point at, style look)
{
    static const unsigned char bits[DOTS_DOWN][DOTS_ACROSS] = {
        {0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    size_t x = (size_t)lround(at.across * (double)(self->width * DOTS_ACROSS - 1));
    size_t y = (size_t)lround((1 - at.up) * (PLOT_HEIGHT * DOTS_DOWN - 1));
    self->dots[y / DOTS_DOWN][x / DOTS_ACROSS] |= bits[y % DOTS_DOWN][x % DOTS_ACROSS];
    self->looks[y / DOTS_DOWN][x / DOTS_ACROSS] = look;
}

static void draw_line(canvas *self, point from, point to, style look)
{
    int steps = PLOT_WIDTH_MAX * DOTS_ACROSS;
    for (int step = 0; step < steps; step++) {
        double share = (double)step / steps;
        point at = {from.across + (to.across - from.across) * share,
                    from.up + (to.up - from.up) * share};
        draw_dot(self, at, look);
    }
}

static void print_canvas(const canvas *self, range values, const char *left, const char *right)
{
    for (size_t line = 0; line < PLOT_HEIGHT; line++) {
        if (line == 0 || line == PLOT_HEIGHT - 1)
            say(stdout, STYLE_DIM, "%*.6g ┤", VALUE_WIDTH - 2, line ? values.low : values.high);
        else
            say(stdout, STYLE_DIM, "%*s │", VALUE_WIDTH - 2, "");
        for (size_t at = 0; at < self->width; at++) {
            unsigned dots = self->dots[line][at];
            /* U+2800 plus the dots, in UTF-8. */
            char braille[] = {'\xE2', (char)(0xA0 | dots >> 6), (char)(0x80 | (dots & 0x3F)), 0};
            say(stdout, self->looks[line][at], "%s", dots ? braille : " ");
        }
        putchar('\n');
    }
    size_t used = text_width(left) + text_width(right);
    say(stdout, STYLE_DIM, "%*s%s%*s%s\n", VALUE_WIDTH, "", left,
        (int)(used < self->width ? self->width - used : 1), "", right);
}

static void print_points(const panel *self)
{
    const figure *whole = self->whole;
    size_t count = whole->points.count;
    range values = range_of_series(self, (range){INFINITY, -INFINITY});
    if (count < 2 || values.low > values.high)
        return;
    range places = {whole->points.items[0].place, whole->points.items[count - 1].place};
    canvas picture = {.width = width_beside(VALUE_WIDTH + 1)};
    for (size_t i = 0; i < self->series.count; i++) {
        const chart_series *series = &self->series.items[i];
        point previous = {NAN, NAN};
        for (size_t at = 0; at < count; at++) {
            double value = figure_value(whole, series, at);
            if (!isfinite(value)) {
                previous.up = NAN;
                continue;
            }
            point here = {range_share(places, whole->points.items[at].place),
                          range_share(values, value)};
            draw_dot(&picture, here, series_style(series));
            if (whole->plan.kind == CHART_LINE && !isnan(previous.up))
                draw_line(&picture, previous, here, series_style(series));
            previous = here;
        }
    }
    AUTO_FREE char *left = label_of(whole, 0);
    AUTO_FREE char *right = label_of(whole, count - 1);
    print_canvas(&picture, values, left, right);
}

void print_plot(const json_t *answer, const table *rows)
{
    AUTO_FIGURE figure whole = figure_of(answer, rows, SIZE_MAX);
    bool is_bars = whole.plan.kind == CHART_BAR || whole.plan.kind == CHART_PIE;
    if (is_bars && whole.points.count * whole.plan.series.count > BARS_MAX)
        return;
    for (size_t number = 0; number < whole.panel_count; number++) {
        panel drawn = {.whole = &whole};
        for (size_t i = 0; i < whole.plan.series.count; i++)
            if ((size_t)whole.plan.series.items[i].panel == number)
                *LIST_ADD(&drawn.series) = whole.plan.series.items[i];
        putchar('\n');
        print_legend(&drawn);
        (is_bars ? print_bars : print_points)(&drawn);
        free(drawn.series.items);
    }
    if (whole.apart.size > 0)
        say(stdout, STYLE_DIM, "%s\n", whole.apart.data);
}
