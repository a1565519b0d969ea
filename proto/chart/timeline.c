#include "proto/chart/timeline.h"
#include "common/memory.h"
#include "proto/chart/period.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CYCLE_MAX = 53 }; /* the weeks of a year */

void trend_add(trend *self, double number)
{
    self->rises += self->count > 0 && number > self->last;
    self->falls += self->count > 0 && number < self->last;
    self->last = number;
    self->count++;
}

bool trend_is_sorted(trend self)
{
    return !self.rises != !self.falls;
}

void timeline_release(timeline *self)
{
    free(self->places);
}

static bool wraps_around(const timeline *self)
{
    double first = self->places[isnan(self->places[0])];
    for (size_t row = 0; row < self->count; row++)
        if (self->places[row] > CYCLE_MAX)
            return false;
    return self->course.falls == 1 && self->course.rises > 0 && self->course.last < first;
}

void timeline_unwrap(timeline *self)
{
    if (!wraps_around(self))
        return;
    double shift = 0;
    self->course = (trend){0};
    self->is_plain = false;
    for (double *place = self->places; place < self->places + self->count; place++) {
        if (isnan(*place))
            continue;
        if (self->course.count > 0 && *place + shift < self->course.last)
            shift = self->course.last + 1 - *place;
        *place += shift;
        trend_add(&self->course, *place);
    }
}

timeline timeline_of(const table *rows)
{
    size_t count = table_row_count(rows);
    timeline self = {.places = memory_new(count, sizeof(double)), .count = count, .is_plain = true};
    bool has_parts_of_years = false;
    for (size_t row = 0; row < count; row++) {
        period when = period_of(rows, row, 0);
        self.places[row] = when.form == PERIOD_NONE ? NAN : when.place;
        has_parts_of_years |= when.form == PERIOD_OF_YEAR;
        self.is_plain &= when.form != PERIOD_OF_YEAR && when.form != PERIOD_NAME;
    }
    for (size_t row = 0; row < count; row++) {
        cell label = table_cell(rows, row, 0);
        /* Beside 2024-37, 2024-05 is a week too. */
        if (has_parts_of_years && period_of(rows, row, 0).form == PERIOD_DATE)
            self.places[row] = period_as_week(label.text).place;
        if (!isnan(self.places[row]))
            trend_add(&self.course, self.places[row]);
    }
    return self;
}

static int compare_places(const void *left, const void *right)
{
    double first = *(const double *)left;
    double second = *(const double *)right;
    if (isnan(first) || isnan(second))
        return !isnan(second) - !isnan(first);
    return (first > second) - (first < second);
}

bool timeline_repeats(const timeline *self)
{
    AUTO_FREE double *sorted = memory_new(self->count, sizeof *sorted);
    memcpy(sorted, self->places, self->count * sizeof *sorted);
    qsort(sorted, self->count, sizeof *sorted, compare_places);
    for (size_t i = 1; i < self->count; i++)
        if (compare_places(&sorted[i - 1], &sorted[i]) == 0)
            return true;
    return false;
}

json_t *timeline_to_json(const timeline *self)
{
    json_t *places = json_array();
    for (const double *place = self->places; place < self->places + self->count; place++)
        json_array_append_new(places, isnan(*place) ? json_null() : json_real(*place));
    return places;
}
