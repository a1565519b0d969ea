#include "executor/source/profile.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/options.h"
#include <math.h>
#include <string.h>

enum { TABLE_MS = 2000 };
enum { SAMPLES_MAX = 10, VALUES_MAX = 2000, VALUE_MAX_BYTES = 80, SAMPLE_MAX_BYTES = 64 << 20 };

/* A cell that is not null. Its text is in the profile's arena. */
typedef struct {
    uint32_t offset;
    uint32_t size;
    uint32_t count; /* of equal cells, once they are merged */
    uint32_t row;   /* the first that holds it */
    cell_kind kind;
} observation;

typedef struct {
    buffer observations;
    uint32_t cell_count;
    uint32_t null_count;
    bool skips_values;
} column_sample;

struct profile {
    catalog_table *entry;
    column_sample *columns;
    size_t column_count;
    uint32_t row_count;
    size_t cell_count;
    buffer arena;
};

bool profile_has_time(source_call *call)
{
    if (call_remaining_ms(call) > call->timeout_ms / 2)
        return true;
    json_array_append_new(call->warnings,
                          notice_new("samples_incomplete",
                                     "some tables have no counts or samples, because time ran out "
                                     "(the setting schema_timeout)"));
    return false;
}

source_call profile_table_call(const source_call *call, const source_options *options)
{
    source_call limited = *call;
    int64_t share_ms = call->timeout_ms / 4;
    limited.timeout_ms = options_limit_ms(options, share_ms < TABLE_MS ? share_ms : TABLE_MS);
    limited.deadline_ms = clock_monotonic_ms() + limited.timeout_ms;
    return limited;
}

profile *profile_new(catalog_table *entry)
{
    profile *self = NEW(profile);
    self->entry = entry;
    self->column_count = entry->columns.count;
    self->columns = memory_new(self->column_count + 1, sizeof(column_sample));
    buffer_reserve(&self->arena, 1);
    return self;
}

void profile_add(profile *self, size_t column, cell value)
{
    uint32_t row = ++self->columns[column].cell_count;
    self->row_count = row > self->row_count ? row : self->row_count;
    self->cell_count++;
    if (value.kind == CELL_NULL) {
        self->columns[column].null_count++;
        return;
    }
    observation seen = {
        .offset = (uint32_t)self->arena.size, .count = 1, .row = row, .kind = value.kind};
    if (value.kind == CELL_TEXT || value.kind == CELL_BINARY)
        buffer_append(&self->arena, value.text,
                      value.size > PROFILE_VALUE_MAX_BYTES ? PROFILE_VALUE_MAX_BYTES + 1
                                                           : value.size);
    else
        cell_append_text(&self->arena, value);
    seen.size = (uint32_t)self->arena.size - seen.offset;
    buffer_append(&self->columns[column].observations, &seen, sizeof seen);
}

void profile_skip_values(profile *self, size_t column)
{
    self->columns[column].skips_values = true;
}

bool profile_is_full(const profile *self)
{
    return self->arena.size + self->cell_count * sizeof(observation) > SAMPLE_MAX_BYTES;
}

static int compare_text(const observation *left, const observation *right, const char *arena)
{
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return memcmp(arena + left->offset, arena + right->offset, left->size);
}

static int by_text(const void *left, const void *right, void *arena)
{
    int order = compare_text(left, right, arena);
    return order ? order
                 : (int)((const observation *)left)->row - (int)((const observation *)right)->row;
}

static int by_frequency(const void *left_pointer, const void *right_pointer)
{
    const observation *left = left_pointer;
    const observation *right = right_pointer;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return (int)left->row - (int)right->row;
}

/* Leaves one observation for each distinct value, the most common first, and gives their number. */
static size_t merge_equal(observation *seen, size_t count, char *arena)
{
    if (count == 0)
        return 0;
    qsort_r(seen, count, sizeof *seen, by_text, arena);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        if (compare_text(&seen[distinct - 1], &seen[i], arena) == 0)
            seen[distinct - 1].count++;
        else
            seen[distinct++] = seen[i];
    qsort(seen, distinct, sizeof *seen, by_frequency);
    return distinct;
}

/* Haas and Stokes's estimator, from how many values the sample holds only once. */
static double estimate_distinct(const observation *seen, size_t distinct, size_t sampled,
                                double scale)
{
    double singles = 0;
    for (size_t i = 0; i < distinct; i++)
        singles += seen[i].count == 1;
    if (sampled == 0)
        return 0;
    return (double)sampled * (double)distinct / ((double)sampled - singles + singles / scale);
}

static void list_values(catalog_column *column, const observation *seen, size_t distinct,
                        const char *arena, size_t *budget_bytes)
{
    for (const observation *at = seen; at < seen + distinct; at++) {
        const char *text = arena + at->offset;
        if (at->kind == CELL_BINARY || at->size > PROFILE_VALUE_MAX_BYTES ||
            memchr(text, '\0', at->size))
            continue;
        if (column->samples.count < SAMPLES_MAX) {
            *LIST_ADD(&column->samples) = text_copy_size(text, at->size);
        } else if (at->kind == CELL_TEXT && at->size <= VALUE_MAX_BYTES &&
                   at->size < *budget_bytes && column->values.count < VALUES_MAX) {
            *LIST_ADD(&column->values) = text_copy_size(text, at->size);
            *budget_bytes -= at->size + 1;
        }
    }
}

/* `scale` is the table's rows for each row of the sample, or 0 when that is unknown. */
static void finish_column(profile *self, size_t index, double scale, size_t *budget_bytes)
{
    column_sample *sample = &self->columns[index];
    catalog_column *column = &self->entry->columns.items[index];
    observation *seen = (observation *)sample->observations.data;
    size_t sampled = sample->observations.size / sizeof *seen;
    size_t distinct = merge_equal(seen, sampled, self->arena.data);
    if (scale > 0 && sample->cell_count == self->row_count) {
        column->null_count = llround(sample->null_count * scale);
        column->distinct_count = llround(estimate_distinct(seen, distinct, sampled, scale));
    }
    list_values(column, seen, distinct, self->arena.data,
                sample->skips_values ? &(size_t){0} : budget_bytes);
    buffer_release(&sample->observations);
}

void profile_finish(profile **handle, bool whole, size_t *budget_bytes)
{
    profile *self = *handle;
    if (whole)
        self->entry->row_count = self->row_count;
    double total = (double)self->entry->row_count;
    double scale = whole ? 1 : 0;
    if (!whole && self->row_count > 0 && total >= self->row_count)
        scale = total / self->row_count;
    for (size_t i = 0; i < self->column_count; i++)
        finish_column(self, i, scale, budget_bytes);
    buffer_release(&self->arena);
    free(self->columns);
    free(self);
    *handle = NULL;
}

void profile_table(catalog_table *entry, const table *rows, bool whole, size_t *budget_bytes)
{
    profile *self = profile_new(entry);
    for (size_t i = 0; i < self->column_count; i++) {
        const char *name = entry->columns.items[i].name;
        for (size_t column = 0; column < table_column_count(rows); column++) {
            if (!text_equal(table_column_name(rows, column), name))
                continue;
            for (size_t row = 0; row < table_row_count(rows); row++)
                profile_add(self, i, table_cell(rows, row, column));
            break;
        }
    }
    profile_finish(&self, whole, budget_bytes);
}
