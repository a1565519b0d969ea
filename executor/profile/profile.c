#include "executor/profile/profile.h"
#include "common/name_words.h"
#include "common/text.h"
#include "executor/profile/amounts.h"
#include "executor/profile/code_tables.h"
#include "executor/profile/dates.h"
#include "executor/profile/json_paths.h"
#include "executor/profile/personal.h"
#include "proto/secrets.h"
#include <math.h>
#include <string.h>

enum { SECRET_TRIALS = 100 };
enum { SAMPLES_MAX = 10, VALUES_MAX = 2000, VALUE_MAX_BYTES = 80, SAMPLE_MAX_BYTES = 64 << 20 };

/* A cell that is not null. Its text is in the profile's arena, with a NUL after it. */
typedef struct {
    uint32_t offset;
    uint32_t size;
    uint32_t row; /* from 1 */
    cell_kind kind;
} observation;

typedef struct {
    buffer observations;
    uint32_t cell_count;
    uint32_t null_count;
    bool skips_values;
    json_paths *documents; /* NULL until a cell begins as JSON does */
} column_sample;

struct profile {
    catalog_table *entry;
    column_sample *columns;
    size_t column_count;
    uint32_t row_count;
    size_t cell_count;
    size_t document_bytes;
    buffer arena;
};

profile *profile_new(catalog_table *entry)
{
    profile *self = NEW(profile);
    self->entry = entry;
    self->column_count = entry->columns.count;
    self->columns = memory_new(self->column_count + 1, sizeof(column_sample));
    buffer_reserve(&self->arena, 1);
    return self;
}

static void add_document(profile *self, column_sample *sample, cell value)
{
    if (!sample->documents)
        sample->documents = json_paths_new();
    json_paths_add(sample->documents, value.text, value.size);
    self->document_bytes += value.size;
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
    if (value.kind == CELL_TEXT && value.size > 0 && (*value.text == '{' || *value.text == '['))
        add_document(self, &self->columns[column], value);
    observation seen = {.offset = (uint32_t)self->arena.size, .row = row, .kind = value.kind};
    if (value.kind == CELL_TEXT || value.kind == CELL_BINARY)
        buffer_append(&self->arena, value.text,
                      value.size > PROFILE_VALUE_MAX_BYTES ? PROFILE_VALUE_MAX_BYTES + 1
                                                           : value.size);
    else
        cell_append_text(&self->arena, value);
    seen.size = (uint32_t)self->arena.size - seen.offset;
    buffer_append_char(&self->arena, '\0');
    buffer_append(&self->columns[column].observations, &seen, sizeof seen);
}

void profile_skip_values(profile *self, size_t column)
{
    self->columns[column].skips_values = true;
}

bool profile_is_full(const profile *self)
{
    return self->arena.size + self->document_bytes + self->cell_count * sizeof(observation) >
           SAMPLE_MAX_BYTES;
}

static int compare_text(const sample_value *left, const sample_value *right)
{
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return memcmp(left->text, right->text, left->size);
}

static int by_text(const void *left_pointer, const void *right_pointer)
{
    const sample_value *left = left_pointer;
    const sample_value *right = right_pointer;
    int order = compare_text(left, right);
    return order ? order : (int)left->row - (int)right->row;
}

static int by_frequency(const void *left_pointer, const void *right_pointer)
{
    const sample_value *left = left_pointer;
    const sample_value *right = right_pointer;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return (int)left->row - (int)right->row;
}

static size_t observation_count(const column_sample *sample)
{
    return sample->observations.size / sizeof(observation);
}

/* One for each cell that is not null, in the order of the rows. The caller frees them. */
static sample_value *cells_of(const profile *self, const column_sample *sample)
{
    const observation *seen = (const observation *)sample->observations.data;
    sample_value *cells = memory_new(observation_count(sample) + 1, sizeof *cells);
    for (size_t i = 0; i < observation_count(sample); i++)
        cells[i] = (sample_value){self->arena.data + seen[i].offset, seen[i].size, 1, seen[i].row,
                                  seen[i].kind};
    return cells;
}

/* Leaves one for each distinct value, the most common first, and gives their number. */
static size_t merge_equal(sample_value *seen, size_t count)
{
    if (count == 0)
        return 0;
    qsort(seen, count, sizeof *seen, by_text);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        if (compare_text(&seen[distinct - 1], &seen[i]) == 0)
            seen[distinct - 1].count++;
        else
            seen[distinct++] = seen[i];
    qsort(seen, distinct, sizeof *seen, by_frequency);
    return distinct;
}

/* Haas and Stokes's estimator, from how many values the sample holds only once. */
static double estimate_distinct(sample_values values, size_t sampled, double scale)
{
    double singles = 0;
    for (size_t i = 0; i < values.count; i++)
        singles += values.items[i].count == 1;
    if (sampled == 0)
        return 0;
    return (double)sampled * (double)values.count / ((double)sampled - singles + singles / scale);
}

bool profile_may_list(const char *text, size_t size)
{
    return size <= PROFILE_VALUE_MAX_BYTES && strlen(text) == size && !secret_possibly(text);
}

static bool may_list(const sample_value *value)
{
    return value->kind != CELL_BINARY && profile_may_list(value->text, value->size);
}

static void list_values(catalog_column *column, sample_values values, size_t *budget_bytes)
{
    bool lists_more = values.is_text && column->paths.count == 0;
    for (const sample_value *at = values.items; at < values.items + values.count; at++) {
        if (column->samples.count < SAMPLES_MAX) {
            if (may_list(at))
                text_list_add(&column->samples, at->text);
        } else if (lists_more && at->kind == CELL_TEXT && at->size <= VALUE_MAX_BYTES &&
                   at->size < *budget_bytes && column->values.count < VALUES_MAX && may_list(at)) {
            text_list_add(&column->values, at->text);
            *budget_bytes -= at->size + 1;
        }
    }
}

static bool are_mostly_secrets(sample_values values)
{
    size_t tried = values.count < SECRET_TRIALS ? values.count : SECRET_TRIALS;
    size_t secrets = 0;
    for (size_t i = 0; i < tried; i++)
        secrets += values.items[i].kind == CELL_TEXT && secret_by_form(values.items[i].text);
    return secrets * 2 > tried;
}

static bool column_name_ends(const catalog_column *column, const char *const *endings)
{
    AUTO_FREE char *words = name_words(column->name);
    return name_ends(words, endings);
}

static bool names_a_secret(const profile *self, size_t index)
{
    if (!column_name_ends(&self->entry->columns.items[index],
                          PHRASES("key", "name", "setting", "option", "param", "parameter",
                                  "property", "variable", "attribute", "k")))
        return false;
    AUTO_FREE sample_value *cells = cells_of(self, &self->columns[index]);
    for (size_t i = 0; i < observation_count(&self->columns[index]); i++)
        if (cells[i].kind == CELL_TEXT && secret_by_name(cells[i].text, false))
            return true;
    return false;
}

/* In a table of settings, one row's value may be a password. */
static void withhold_setting_values(const profile *self)
{
    for (size_t i = 0; i < self->column_count; i++) {
        catalog_column *column = &self->entry->columns.items[i];
        if (!column_name_ends(column, PHRASES("value", "val", "v")))
            continue;
        for (size_t other = 0; other < self->column_count && !column->is_secret; other++)
            if (names_a_secret(self, other))
                secret_withhold(column);
    }
}

static void charge_paths(const catalog_column *column, size_t *budget_bytes)
{
    for (size_t i = 0; i < column->paths.count; i++) {
        text_list *values = &column->paths.items[i].values;
        size_t size = 0;
        for (size_t n = 0; n < values->count; n++)
            size += strlen(values->items[n]) + 1;
        if (size > *budget_bytes)
            text_list_release(values);
        else
            *budget_bytes -= size;
    }
}

/* Gives whether whole documents may be listed, as samples. */
static bool finish_documents(column_sample *sample, catalog_column *column, size_t *budget_bytes)
{
    if (!sample->documents)
        return true;
    bool met_secret = json_paths_met_secret(sample->documents);
    json_paths_finish(&sample->documents, column);
    charge_paths(column, budget_bytes);
    return !met_secret;
}

/* Whether they stay depends on the joins, which code_tables_settle knows. */
static void keep_cells(const profile *self, const column_sample *sample, catalog_column *column)
{
    AUTO_FREE sample_value *cells = cells_of(self, sample);
    for (size_t i = 0; i < observation_count(sample); i++)
        if (cells[i].size > CODE_CELL_MAX_BYTES || !may_list(&cells[i]))
            return;
    const sample_value *next = cells;
    for (uint32_t row = 1; row <= self->row_count; row++)
        text_list_add(&column->cells, next->row == row ? next++->text : "");
}

/* `scale` is the table's rows for each row of the sample, or 0 when that is unknown. */
static void finish_column(profile *self, size_t index, double scale, profile_shared *shared)
{
    column_sample *sample = &self->columns[index];
    catalog_column *column = &self->entry->columns.items[index];
    size_t sampled = observation_count(sample);
    AUTO_FREE sample_value *seen = cells_of(self, sample);
    sample_values values = {seen, merge_equal(seen, sampled), !sample->skips_values};
    bool is_listed = finish_documents(sample, column, &shared->budget_bytes);
    bool is_json = column->paths.count > 0;
    if (column->is_secret || (!is_json && are_mostly_secrets(values))) {
        secret_withhold(column);
        return;
    }
    if (sample->cell_count != self->row_count)
        scale = 0;
    if (scale > 0) {
        column->null_count = llround(sample->null_count * scale);
        column->distinct_count = llround(estimate_distinct(values, sampled, scale));
    }
    personal_describe(column, values);
    if (is_listed)
        list_values(column, values, &shared->budget_bytes);
    bool whole = scale > 0 && !self->entry->is_sampled;
    column->looks_unique = whole && sampled > 1 && values.count == sampled;
    column->is_complete = whole && column->samples.count + column->values.count == values.count;
    if (is_json || !is_listed)
        return;
    bool is_date = dates_describe(column, values);
    column->is_range_sampled = column->earliest && !whole;
    if (!is_date)
        amounts_describe(column, values);
    if (is_date || !shared->joins)
        return;
    join_finder_add(shared->joins, self->entry, column, values, whole);
    if (whole && self->row_count <= CODE_ROWS_MAX && values.count > 1)
        keep_cells(self, sample, column);
}

void profile_finish(profile **handle, bool whole, profile_shared *shared)
{
    profile *self = *handle;
    self->entry->is_sampled = !whole && self->row_count > 0;
    if (whole) {
        self->entry->row_count = self->row_count;
        self->entry->is_estimate = false;
    }
    double total = (double)self->entry->row_count;
    double scale = whole ? 1 : 0;
    if (!whole && self->row_count > 0 && total >= self->row_count)
        scale = total / self->row_count;
    withhold_setting_values(self);
    for (size_t i = 0; i < self->column_count; i++) {
        finish_column(self, i, scale, shared);
        buffer_release(&self->columns[i].observations);
    }
    buffer_release(&self->arena);
    free(self->columns);
    free(self);
    *handle = NULL;
}

void profile_table(catalog_table *entry, const table *rows, bool whole, profile_shared *shared)
{
    profile *self = profile_new(entry);
    for (size_t i = 0; i < self->column_count; i++) {
        const char *name = entry->columns.items[i].name;
        for (size_t column = 0; column < table_column_count(rows); column++) {
            if (!text_equal(table_column_name(rows, column), name))
                continue;
            column_type type = table_column_type(rows, column);
            if (type != COLUMN_TEXT && type != COLUMN_MIXED && type != COLUMN_OTHER)
                profile_skip_values(self, i);
            for (size_t row = 0; row < table_row_count(rows); row++)
                profile_add(self, i, table_cell(rows, row, column));
            break;
        }
    }
    profile_finish(&self, whole, shared);
}
