/* Values are held in SQLite's own memory, so that a query's limit covers them. */
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/sqlite_additions.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    double whole;     /* what stands for all the rows in its second argument, or 0 if it has none */
    bool is_discrete; /* it gives one of the values */
    bool of_population; /* and not of a sample */
    bool takes_root;
} statistic;

static const statistic *statistic_of(sqlite3_context *context)
{
    return sqlite3_user_data(context);
}

static bool refuse(sqlite3_context *context, const char *need)
{
    AUTO_FREE char *message = text_format("%s() needs %s", statistic_of(context)->name, need);
    sqlite3_result_error(context, message, -1);
    return false;
}

/* False for NULL, and after an error. Text that is no number is one: as 0 it would give a plausible
 * wrong figure. A long double holds every integer exactly. */
static bool read_number(sqlite3_context *context, sqlite3_value *value, long double *out)
{
    int type = sqlite3_value_numeric_type(value);
    if (type == SQLITE_NULL)
        return false;
    *out = type == SQLITE_INTEGER ? (long double)sqlite3_value_int64(value)
                                  : sqlite3_value_double(value);
    return ((type == SQLITE_INTEGER || type == SQLITE_FLOAT) && isfinite(*out)) ||
           refuse(context, "finite numbers, and met another value: filter those out with typeof()");
}

/* SQLite aligns its memory to 8 bytes only. */
typedef long double wide __attribute__((aligned(8)));

typedef struct {
    wide *items;
    size_t count;
    size_t capacity;
} numbers;

static bool numbers_insert(sqlite3_context *context, numbers *self, size_t place, long double value)
{
    if (self->count == self->capacity) {
        size_t capacity = self->capacity + self->capacity / 2 + 16;
        wide *grown = sqlite3_realloc64(self->items, capacity * sizeof *grown);
        if (!grown) {
            sqlite3_result_error_nomem(context);
            return false;
        }
        self->items = grown;
        self->capacity = capacity;
    }
    memmove(self->items + place + 1, self->items + place, (self->count++ - place) * sizeof value);
    self->items[place] = value;
    return true;
}

/* Percentiles. The values are sorted when first needed, and kept so as a window moves. */

typedef struct {
    numbers values;
    double share;
    bool is_sorted;
    bool has_float;
} ranking;

static int compare_numbers(const void *left, const void *right)
{
    long double one = *(const wide *)left;
    long double other = *(const wide *)right;
    return (one > other) - (one < other);
}

static void ranking_sort(ranking *self)
{
    if (!self->is_sorted && self->values.count > 0)
        qsort(self->values.items, self->values.count, sizeof(long double), compare_numbers);
    self->is_sorted = true;
}

static size_t count_below(const numbers *sorted, long double value)
{
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sorted->items[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool read_share(sqlite3_context *context, ranking *self, sqlite3_value *given)
{
    double whole = statistic_of(context)->whole;
    int type = sqlite3_value_numeric_type(given);
    double share = sqlite3_value_double(given) / whole;
    bool is_steady = self->values.count == 0 || share == self->share;
    self->share = share;
    return ((type == SQLITE_INTEGER || type == SQLITE_FLOAT) && share >= 0 && share <= 1 &&
            is_steady) ||
           refuse(context, whole == 1 ? "one fraction from 0 to 1 as its second argument"
                                      : "one percentage from 0 to 100 as its second argument");
}

static void ranking_add(sqlite3_context *context, int count, sqlite3_value **values)
{
    ranking *self = sqlite3_aggregate_context(context, sizeof *self);
    long double value;
    if (!self || (count > 1 && !read_share(context, self, values[1])) ||
        !read_number(context, values[0], &value))
        return;
    self->has_float |= sqlite3_value_numeric_type(values[0]) == SQLITE_FLOAT;
    size_t place = self->is_sorted ? count_below(&self->values, value) : self->values.count;
    numbers_insert(context, &self->values, place, value);
}

static void ranking_remove(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    ranking *self = sqlite3_aggregate_context(context, 0);
    long double value;
    if (!self || !read_number(context, values[0], &value))
        return;
    ranking_sort(self);
    size_t place = count_below(&self->values, value);
    if (place < self->values.count)
        memmove(self->values.items + place, self->values.items + place + 1,
                (--self->values.count - place) * sizeof value);
}

/* As in PostgreSQL: the first value at which the share of rows is reached. */
static void give_discrete(sqlite3_context *context, const ranking *self)
{
    size_t rank = (size_t)ceil(self->share * (double)self->values.count);
    long double value = self->values.items[rank > 0 ? rank - 1 : 0];
    if (self->has_float)
        sqlite3_result_double(context, (double)value);
    else
        sqlite3_result_int64(context, (sqlite3_int64)value);
}

static void ranking_give(sqlite3_context *context)
{
    ranking *self = sqlite3_aggregate_context(context, 0);
    if (!self || self->values.count == 0)
        return;
    ranking_sort(self);
    if (statistic_of(context)->is_discrete) {
        give_discrete(context, self);
        return;
    }
    double share = statistic_of(context)->whole > 0 ? self->share : 0.5;
    double place = share * (double)(self->values.count - 1);
    long double below = self->values.items[(size_t)floor(place)];
    long double above = self->values.items[(size_t)ceil(place)];
    sqlite3_result_double(context, (double)(below + (above - below) * (place - floor(place))));
}

static void ranking_end(sqlite3_context *context)
{
    ranking_give(context);
    ranking *self = sqlite3_aggregate_context(context, 0);
    sqlite3_free(self ? self->values.items : NULL);
}

/* Variance. Subtracting a value that leaves a window would lose the small ones beside a huge one.
 * So the window is two stacks: values are only ever added to a summary. */

typedef struct {
    wide mean;
    wide squares; /* of the distances from the mean */
    size_t count;
} summary;

typedef struct {
    numbers newer;
    summary of_newer;
    summary *older; /* each sums up those before it and one more, going back in time */
    size_t older_count;
} spread;

static summary summary_join(summary one, summary other)
{
    size_t count = one.count + other.count;
    if (one.count == 0 || other.count == 0)
        return one.count ? one : other;
    long double gap = other.mean - one.mean;
    long double weight = (long double)other.count / count;
    return (summary){one.mean + gap * weight,
                     one.squares + other.squares + gap * gap * one.count * weight, count};
}

static void spread_add(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    spread *self = sqlite3_aggregate_context(context, sizeof *self);
    long double value;
    if (self && read_number(context, values[0], &value) &&
        numbers_insert(context, &self->newer, self->newer.count, value))
        self->of_newer = summary_join(self->of_newer, (summary){.mean = value, .count = 1});
}

static void make_newer_older(sqlite3_context *context, spread *self)
{
    sqlite3_free(self->older);
    self->older = sqlite3_malloc64((self->newer.count + 1) * sizeof *self->older);
    if (!self->older) {
        sqlite3_result_error_nomem(context);
        return;
    }
    for (summary sum = {0}; self->newer.count > 0;) {
        sum = summary_join(sum,
                           (summary){.mean = self->newer.items[--self->newer.count], .count = 1});
        self->older[self->older_count++] = sum;
    }
    self->of_newer = (summary){0};
}

/* SQLite always removes a window's oldest row. */
static void spread_remove(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    spread *self = sqlite3_aggregate_context(context, 0);
    if (!self || sqlite3_value_type(values[0]) == SQLITE_NULL)
        return;
    if (self->older_count == 0)
        make_newer_older(context, self);
    self->older_count -= self->older_count > 0;
}

static void spread_give(sqlite3_context *context)
{
    const spread *self = sqlite3_aggregate_context(context, 0);
    if (!self)
        return;
    summary all = self->older_count
                      ? summary_join(self->older[self->older_count - 1], self->of_newer)
                      : self->of_newer;
    size_t lost = !statistic_of(context)->of_population;
    if (all.count <= lost)
        return;
    long double variance = all.squares / (all.count - lost);
    sqlite3_result_double(context,
                          (double)(statistic_of(context)->takes_root ? sqrtl(variance) : variance));
}

static void spread_end(sqlite3_context *context)
{
    spread_give(context);
    spread *self = sqlite3_aggregate_context(context, 0);
    if (!self)
        return;
    sqlite3_free(self->newer.items);
    sqlite3_free(self->older);
}

/* The percentiles take the arguments of SQLite's own extension. */
static const statistic percentiles[] = {
    {.name = "median"},
    {"percentile", .whole = 100},
    {"percentile_cont", .whole = 1},
    {"percentile_disc", .whole = 1, .is_discrete = true},
};

/* With no suffix they are of a sample, as in PostgreSQL. */
static const statistic spreads[] = {
    {.name = "variance"},
    {.name = "var_samp"},
    {"var_pop", .of_population = true},
    {"stddev", .takes_root = true},
    {"stdev", .takes_root = true},
    {"stddev_samp", .takes_root = true},
    {"stddev_pop", .of_population = true, .takes_root = true},
};

void sqlite_add_statistics(sqlite3 *handle)
{
    for (const statistic *row = percentiles; row < percentiles + COUNT_OF(percentiles); row++)
        sqlite3_create_window_function(handle, row->name, row->whole > 0 ? 2 : 1, ADDITION_FLAGS,
                                       (void *)row, ranking_add, ranking_end, ranking_give,
                                       ranking_remove, NULL);
    for (const statistic *row = spreads; row < spreads + COUNT_OF(spreads); row++)
        sqlite3_create_window_function(handle, row->name, 1, ADDITION_FLAGS, (void *)row,
                                       spread_add, spread_end, spread_give, spread_remove, NULL);
}
