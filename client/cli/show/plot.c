#include "client/cli/show/plot.h"
#include "client/console/terminal.h"
#include "common/memory.h"
#include "common/text.h"
#include <math.h>
#include <string.h>
#include <time.h>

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

static range range_of_series(const table *rows, range start)
{
    for (size_t row = 0; row < table_row_count(rows); row++) {
        for (size_t column = 1; column < table_column_count(rows); column++) {
            double value;
            if (table_cell_number(rows, row, column, &value))
                range_include(&start, value);
        }
    }
    return start;
}

static style series_style(size_t column)
{
    return (style)(STYLE_SERIES + (column - 1) % SERIES_STYLES);
}

static size_t width_beside(size_t taken)
{
    size_t available = terminal_width(stdout);
    size_t left = available > taken + PLOT_WIDTH_MIN ? available - taken : PLOT_WIDTH_MIN;
    return left < PLOT_WIDTH_MAX ? left : PLOT_WIDTH_MAX;
}

static char *label_of(const table *rows, size_t row)
{
    AUTO_BUFFER buffer raw = {0};
    cell_append_text(&raw, table_cell(rows, row, 0));
    buffer label = {0};
    append_harmless(&label, buffer_text(&raw), raw.size);
    return buffer_take(&label);
}

static void print_legend(const table *rows)
{
    if (table_column_count(rows) <= 2)
        return;
    for (size_t column = 1; column < table_column_count(rows); column++) {
        say(stdout, series_style(column), "■ ");
        say(stdout, STYLE_PLAIN, "%s  ", table_column_name(rows, column));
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

static void print_bars(const table *rows, bool as_shares)
{
    size_t label_width = 0;
    double total = 0;
    for (size_t row = 0; row < table_row_count(rows); row++) {
        AUTO_FREE char *label = label_of(rows, row);
        label_width = text_width(label) > label_width ? text_width(label) : label_width;
        double value;
        total += table_cell_number(rows, row, 1, &value) ? value : 0;
    }
    label_width = label_width < LABEL_WIDTH_MAX ? label_width : LABEL_WIDTH_MAX;
    range values = range_of_series(rows, (range){0, 0});
    size_t width = width_beside(label_width + VALUE_WIDTH + 2);
    for (size_t row = 0; row < table_row_count(rows); row++) {
        AUTO_FREE char *label = label_of(rows, row);
        for (size_t column = 1; column < table_column_count(rows); column++) {
            size_t used = print_within(stdout, STYLE_PLAIN, column == 1 ? label : "", label_width);
            printf("%*s", (int)(label_width - used + 2), "");
            double value;
            if (table_cell_number(rows, row, column, &value)) {
                print_bar(values, value, width, series_style(column));
                if (as_shares && total > 0)
                    say(stdout, STYLE_DIM, " %.1f%%", 100 * value / total);
                else
                    say(stdout, STYLE_DIM, " %.7g", value);
            }
            putchar('\n');
        }
    }
}

typedef struct {
    double x;
    size_t row;
} place;

static int compare_places(const void *left, const void *right)
{
    double difference = ((const place *)left)->x - ((const place *)right)->x;
    return (difference > 0) - (difference < 0);
}

static bool position_of(const table *rows, size_t row, double *x)
{
    cell value = table_cell(rows, row, 0);
    if (table_cell_number(rows, row, 0, x))
        return true;
    /* strptime keeps the fields that it has read, so a year or a month alone works too. */
    struct tm moment = {.tm_mday = 1};
    const char *rest = value.kind == CELL_TEXT ? strptime(value.text, "%Y", &moment) : NULL;
    if (!rest)
        return false;
    rest = strptime(rest, "-%m-%d", &moment);
    if (rest && *rest)
        (void)strptime(rest + 1, "%H:%M:%S", &moment);
    *x = (double)timegm(&moment);
    return true;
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

static void print_points(const table *rows, bool joined)
{
    AUTO_FREE place *places = memory_new(table_row_count(rows), sizeof *places);
    size_t count = 0;
    for (size_t row = 0; row < table_row_count(rows); row++) {
        places[count].row = row;
        count += position_of(rows, row, &places[count].x);
    }
    range values = range_of_series(rows, (range){INFINITY, -INFINITY});
    if (count < 2 || values.low > values.high)
        return;
    qsort(places, count, sizeof *places, compare_places);
    range positions = {places[0].x, places[count - 1].x};
    canvas picture = {.width = width_beside(VALUE_WIDTH + 1)};
    for (size_t column = 1; column < table_column_count(rows); column++) {
        point previous = {NAN, NAN};
        for (size_t index = 0; index < count; index++) {
            double value;
            if (!table_cell_number(rows, places[index].row, column, &value)) {
                previous.up = NAN;
                continue;
            }
            point here = {range_share(positions, places[index].x), range_share(values, value)};
            draw_dot(&picture, here, series_style(column));
            if (joined && !isnan(previous.up))
                draw_line(&picture, previous, here, series_style(column));
            previous = here;
        }
    }
    AUTO_FREE char *left = label_of(rows, places[0].row);
    AUTO_FREE char *right = label_of(rows, places[count - 1].row);
    print_canvas(&picture, values, left, right);
}

void print_plot(const table *rows, const char *format)
{
    if (table_column_count(rows) < 2 || table_row_count(rows) == 0)
        return;
    bool is_bars = text_equal(format, "bar") || text_equal(format, "pie");
    if (is_bars && table_row_count(rows) * (table_column_count(rows) - 1) <= BARS_MAX) {
        putchar('\n');
        print_bars(rows, text_equal(format, "pie"));
        print_legend(rows);
    } else if (text_equal(format, "line") || text_equal(format, "scatter")) {
        putchar('\n');
        print_points(rows, text_equal(format, "line"));
        print_legend(rows);
    }
}
