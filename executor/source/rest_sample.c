#include "executor/source/rest_sample.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/catalog.h"

enum {
    SAMPLE_ROWS = 1000,
    SAMPLE_MAX_BYTES = 8 << 20,
    QUERY_TIMEOUT_MS = 3000,
    COMMON_VALUES = 5,
    MATCHED_VALUES = 200,
    VALUE_MAX_BYTES = 100,
};

/* NULL when the query fails. */
static table *read_rows(const rest_sampler *sampler, const source_call *call, const json_t *entry,
                        const char *suffix)
{
    AUTO_FREE char *query =
        text_format("%s%s%s", sampler->before_table, field_text(entry, "sql_name"), suffix);
    json_auto_t *warnings = json_array();
    int64_t share_ms = call_remaining_ms(call) / 4;
    source_call bounded = {
        .run = call->run,
        .deadline_ms =
            clock_monotonic_ms() + (share_ms < QUERY_TIMEOUT_MS ? share_ms : QUERY_TIMEOUT_MS),
        .cancel_fd = call->cancel_fd,
        .row_cap = SAMPLE_ROWS,
        .byte_cap = SAMPLE_MAX_BYTES,
        .warnings = warnings,
    };
    failure ignored;
    AUTO_BYTES bytes *encoded = sampler->query(sampler->session, &bounded, query, &ignored);
    return encoded ? table_open(encoded, &ignored) : NULL;
}

/* Removes the most frequent value that is short enough to show. NULL when none is left. */
static char *take_most_common(json_t *counts)
{
    const char *best = NULL;
    json_int_t best_count = 0;
    const char *value = NULL;
    size_t size = 0;
    json_t *count = NULL;
    json_object_keylen_foreach(counts, value, size, count)
    {
        if (size <= VALUE_MAX_BYTES && json_integer_value(count) > best_count) {
            best = value;
            best_count = json_integer_value(count);
        }
    }
    char *taken = text_copy(best);
    if (taken)
        json_object_del(counts, taken);
    return taken;
}

static void describe_column(json_t *entry, const table *rows, size_t column)
{
    json_auto_t *counts = json_object();
    AUTO_BUFFER buffer text = {0};
    int64_t nulls = 0;
    for (size_t row = 0; row < table_row_count(rows); row++) {
        cell value = table_cell(rows, row, column);
        if (value.kind == CELL_NULL) {
            nulls++;
            continue;
        }
        buffer_truncate(&text, 0);
        cell_append_text(&text, value);
        const char *key = buffer_text(&text);
        field_set_integer(counts, key, field_integer(counts, key, 0) + 1);
    }
    /* A part of a table says too little about the whole. */
    if (!table_truncated(rows)) {
        field_set_integer(entry, "null_count", nulls);
        field_set_integer(entry, "distinct_count", (int64_t)json_object_size(counts));
    }
    bool is_text = table_column_type(rows, column) == COLUMN_TEXT;
    for (size_t i = 0; i < COMMON_VALUES + (is_text ? MATCHED_VALUES : 0); i++) {
        AUTO_FREE char *value = take_most_common(counts);
        if (!value)
            break;
        catalog_list_add(entry, i < COMMON_VALUES ? "samples" : "values", value);
    }
}

static void describe_columns(json_t *entry, const table *rows)
{
    json_auto_t *by_name = json_object();
    size_t i = 0;
    json_t *column = NULL;
    json_array_foreach (field(entry, "columns"), i, column)
        field_set(by_name, field_text(column, "name"), column);
    for (i = 0; i < table_column_count(rows); i++) {
        column = field(by_name, table_column_name(rows, i));
        if (column)
            describe_column(column, rows, i);
    }
}

static void sample_table(const rest_sampler *sampler, const source_call *call, json_t *entry,
                         bool reads_values)
{
    AUTO_TABLE table *count = read_rows(sampler, call, entry, sampler->count_rows);
    if (!count || table_row_count(count) != 1)
        return;
    field_set_integer(entry, "row_count", table_cell(count, 0, 0).integer);
    AUTO_TABLE table *rows = reads_values ? read_rows(sampler, call, entry, "") : NULL;
    if (rows)
        describe_columns(entry, rows);
}

bool rest_sample_tables(const rest_sampler *sampler, const source_config *config, source_call *call,
                        json_t *catalog, failure *why)
{
    bool reads_values = !text_equal(field_text(config->options, "privacy"), "schema");
    int64_t stop_ms = clock_monotonic_ms() + call_remaining_ms(call) / 2;
    const json_t *tables = field(catalog, "tables");
    for (size_t i = 0; i < json_array_size(tables) && clock_monotonic_ms() < stop_ms; i++) {
        if (!call_may_continue(call, why))
            return false;
        sample_table(sampler, call, json_array_get(tables, i), reads_values);
    }
    return true;
}
