/* The second part of a survey: statements that each settle what a sample could not. Any of them may
 * fail or be skipped, and the catalog then keeps what the sample showed. */
#include "common/clock.h"
#include "common/text.h"
#include "executor/profile/dates.h"
#include "executor/profile/names.h"
#include "executor/profile/profile.h"
#include "executor/source/survey_state.h"
#include <math.h>
#include <string.h>

enum {
    SHARE_OF_TIMEOUT = 6,
    /* A server's table is scanned only if it is at most this many samples long. */
    SCAN_SAMPLES_MAX = 50,
    JOIN_ROWS = 5000,
    JOIN_VALUES = 200,
    CATEGORY_VALUES_MAX = 200,
};

static survey_outcome look(survey *self, const char *sql, survey_sink *sink, void *context)
{
    failure ignored;
    if (clock_monotonic_ms() >= self->looks_end_ms || !call_may_continue(self->call, &ignored)) {
        self->skipped_looks = true;
        return SURVEY_CUT;
    }
    source_call limited = survey_statement_call(self->call, self->options);
    survey_outcome outcome =
        self->engine->read(self->session, &limited, sql, sink, context, &ignored);
    if (outcome == SURVEY_LOST)
        self->looks_end_ms = 0;
    return outcome;
}

/* Into a text_list, with "" for NULL. */
static bool collect_text(void *context, size_t column, cell value)
{
    (void)column;
    buffer text = {0};
    cell_append_text(&text, value);
    *LIST_ADD((text_list *)context) = buffer_take(&text);
    return true;
}

static bool may_scan(const survey *self, const catalog_table *entry)
{
    return entry->row_count != COUNT_UNKNOWN && !text_equal(entry->kind, "view") &&
           (self->engine->is_local || entry->row_count / SCAN_SAMPLES_MAX <= self->most_rows);
}

static double check_join(void *context, join_end child, join_end parent)
{
    survey *self = context;
    /* A declared key has an index, so its table's size does not matter. */
    if (!may_scan(self, parent.entry) && !catalog_is_unique(parent.entry, parent.column))
        return 0;
    const char *from = child.column->sql_name;
    const char *to = parent.column->sql_name;
    AUTO_FREE char *sql = text_format(
        "WITH askq_keys AS (SELECT DISTINCT k FROM (SELECT %s AS k FROM %s WHERE %s IS NOT NULL"
        " LIMIT %d) some_rows LIMIT %d) SELECT (SELECT count(*) FROM askq_keys), count(*),"
        " count(DISTINCT %s) FROM %s WHERE %s IN (SELECT k FROM askq_keys)",
        from, child.entry->sql_name, from, JOIN_ROWS, JOIN_VALUES, to, parent.entry->sql_name, to);
    enum { SOUGHT, ROWS_FOUND, VALUES_FOUND, CELLS };
    AUTO_TEXTS text_list row = {0};
    if (look(self, sql, collect_text, &row) != SURVEY_ENDED || row.count != CELLS ||
        !text_equal(row.items[ROWS_FOUND], row.items[VALUES_FOUND]))
        return 0;
    double sought = strtod(row.items[SOUGHT], NULL);
    return sought > 0 ? strtod(row.items[VALUES_FOUND], NULL) / sought : 0;
}

static void set_exact_count(catalog_table *entry, int64_t count)
{
    double scale = entry->row_count > 0 ? (double)count / (double)entry->row_count : 1;
    for (size_t i = 0; i < entry->columns.count; i++) {
        catalog_column *column = &entry->columns.items[i];
        if (column->null_count > 0)
            column->null_count = llround((double)column->null_count * scale);
        if (column->distinct_count > count)
            column->distinct_count = count;
    }
    entry->row_count = count;
    entry->is_estimate = false;
}

static void measure_table(survey *self, catalog_table *entry)
{
    AUTO_BUFFER buffer ranges = {0};
    size_t cell_count = 1;
    for (size_t i = 0; i < entry->columns.count; i++) {
        const catalog_column *column = &entry->columns.items[i];
        if (!dates_are_ordered(column))
            continue;
        buffer_printf(&ranges, ", min(%s), max(%s)", column->sql_name, column->sql_name);
        cell_count += 2;
    }
    if (ranges.size == 0 && !entry->is_estimate)
        return;
    AUTO_FREE char *sql =
        text_format("SELECT count(*)%s FROM %s", buffer_text(&ranges), entry->sql_name);
    AUTO_TEXTS text_list row = {0};
    if (look(self, sql, collect_text, &row) != SURVEY_ENDED || row.count != cell_count)
        return;
    set_exact_count(entry, strtoll(row.items[0], NULL, 10));
    char **range = row.items + 1;
    for (size_t i = 0; i < entry->columns.count; i++) {
        catalog_column *column = &entry->columns.items[i];
        if (!dates_are_ordered(column))
            continue;
        column->is_range_sampled = !dates_set_range(column, range[0], range[1]);
        range += 2;
    }
}

typedef struct {
    text_list kept;
    int64_t row_count;
} value_list;

static bool collect_value(void *context, size_t column, cell value)
{
    (void)column;
    value_list *self = context;
    self->row_count++;
    if (value.kind != CELL_TEXT || value.size > NAME_MAX_SIZE)
        return true;
    AUTO_FREE char *text = text_copy_size(value.text, value.size);
    if (profile_may_list(text, value.size))
        text_list_add(&self->kept, text);
    return true;
}

/* Reads up to `most` values of a column of text, and gives whether those were all. */
static bool read_values(survey *self, join_end of, bool are_distinct, int64_t most, value_list *out)
{
    int64_t ceiling = self->options->max_rows;
    most = ceiling > 0 && ceiling < most ? ceiling : most;
    AUTO_BUFFER buffer sql = {0};
    buffer_append_text(&sql, are_distinct ? "SELECT DISTINCT " : "SELECT ");
    if (!self->engine->append_column(self->session, of.entry, of.column, &sql))
        return false;
    buffer_printf(&sql, " FROM %s WHERE %s IS NOT NULL LIMIT %lld", of.entry->sql_name,
                  of.column->sql_name, (long long)most + 1);
    return look(self, sql.data, collect_value, out) == SURVEY_ENDED && out->row_count <= most;
}

static bool is_category(const catalog_column *column)
{
    return column->distinct_count > 0 && column->distinct_count <= CATEGORY_VALUES_MAX &&
           column->samples.count > 0 && column->paths.count == 0 && !column->earliest &&
           column->samples.items[0][strspn(column->samples.items[0], "0123456789.-")];
}

/* A sample misses a value that few rows have. */
static void complete_category(survey *self, const catalog_table *entry, catalog_column *column)
{
    value_list read = {0};
    bool is_all = read_values(self, (join_end){entry, column}, true, CATEGORY_VALUES_MAX, &read);
    for (size_t i = 0; i < read.kept.count; i++)
        if (!text_list_has(&column->samples, read.kept.items[i]) &&
            !text_list_has(&column->values, read.kept.items[i]))
            text_list_add(&column->values, read.kept.items[i]);
    if (is_all)
        column->distinct_count = read.row_count;
    column->is_complete = is_all && (int64_t)read.kept.count == read.row_count;
    text_list_release(&read.kept);
}

/* What the budget cannot hold in full is then a large column that may not hold names at all. */
static int by_claim(const void *left_pointer, const void *right_pointer)
{
    const catalog_column *left = ((const join_end *)left_pointer)->column;
    const catalog_column *right = ((const join_end *)right_pointer)->column;
    int order = names_are_likely(right) - names_are_likely(left);
    uint64_t left_count = (uint64_t)left->distinct_count; /* unknown comes last */
    uint64_t right_count = (uint64_t)right->distinct_count;
    return order ? order : (left_count > right_count) - (left_count < right_count);
}

static bool read_names(survey *self, join_end of, size_t *budget_bytes)
{
    if (*budget_bytes <= NAME_MAX_SIZE)
        return false;
    bool repeats = may_scan(self, of.entry) && of.column->distinct_count < of.entry->row_count / 2;
    value_list read = {0};
    bool is_all = read_values(self, of, repeats, NAMES_PER_COLUMN_MAX, &read);
    bool fits = names_add(self->catalog, of.entry, of.column, &read.kept, budget_bytes);
    text_list_release(&read.kept);
    return is_all && fits;
}

static bool holds_text(const survey *self, join_end of)
{
    AUTO_BUFFER buffer unused = {0};
    return self->engine->append_column(self->session, of.entry, of.column, &unused);
}

static void gather_names(survey *self)
{
    LIST_OF(join_end) wanted = {0};
    for (size_t t = 0; t < self->catalog->tables.count; t++) {
        const catalog_table *entry = &self->catalog->tables.items[t];
        for (size_t i = 0; i < entry->columns.count; i++) {
            join_end each = {entry, &entry->columns.items[i]};
            bool comes_later =
                may_scan(self, entry) && entry->is_sampled && is_category(each.column);
            if (!comes_later && names_are_wanted(entry, each.column) && holds_text(self, each))
                *LIST_ADD(&wanted) = each;
        }
    }
    if (wanted.count > 0)
        qsort(wanted.items, wanted.count, sizeof *wanted.items, by_claim);
    size_t budget_bytes = NAMES_CATALOG_BYTES;
    size_t cut_count = 0;
    join_end first_cut = {0};
    for (size_t i = 0; i < wanted.count; i++)
        if (!read_names(self, wanted.items[i], &budget_bytes) && cut_count++ == 0)
            first_cut = wanted.items[i];
    free(wanted.items);
    if (cut_count > 0)
        json_array_append_new(
            self->call->warnings,
            notice_new("names_incomplete",
                       "only some of the names in %s.%s%s are indexed, so a question must spell "
                       "the others as they are stored",
                       first_cut.entry->name, first_cut.column->name,
                       cut_count > 1 ? " and other columns" : ""));
}

void survey_look_closer(survey *self, join_finder *joins)
{
    int64_t share_ms = self->call->timeout_ms / SHARE_OF_TIMEOUT;
    int64_t left_ms = call_remaining_ms(self->call) / 2;
    self->looks_end_ms = clock_monotonic_ms() + (share_ms < left_ms ? share_ms : left_ms);
    join_finder_infer(joins, self->catalog, check_join, self);
    gather_names(self);
    catalog_table *tables = self->catalog->tables.items;
    for (size_t t = 0; t < self->catalog->tables.count; t++)
        if (tables[t].is_sampled && may_scan(self, &tables[t]))
            measure_table(self, &tables[t]);
    for (size_t t = 0; t < self->catalog->tables.count; t++)
        for (size_t i = 0; i < tables[t].columns.count; i++)
            if (tables[t].is_sampled && may_scan(self, &tables[t]) &&
                is_category(&tables[t].columns.items[i]))
                complete_category(self, &tables[t], &tables[t].columns.items[i]);
    if (self->skipped_looks)
        json_array_append_new(self->call->warnings,
                              notice_new("profile_incomplete",
                                         "some joins, date ranges and rare values were not looked "
                                         "for, because time ran out (the setting schema_timeout)"));
}
