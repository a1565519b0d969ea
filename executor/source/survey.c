#include "executor/source/survey.h"
#include "common/clock.h"
#include "common/text.h"
#include "executor/profile/code_tables.h"
#include "executor/profile/declared.h"
#include "executor/profile/profile.h"
#include "executor/source/catalog.h"
#include "executor/source/options.h"
#include "executor/source/survey_state.h"

enum { STATEMENT_MS = 2000, SPREAD_ROWS_MIN = 1000 };

bool survey_has_time(source_call *call)
{
    if (call_remaining_ms(call) > call->timeout_ms / 2)
        return true;
    json_array_append_new(call->warnings,
                          notice_new("samples_incomplete",
                                     "some tables have no counts or samples, because time ran out "
                                     "(the setting schema_timeout)"));
    return false;
}

source_call survey_statement_call(const source_call *call, const source_options *options)
{
    source_call limited = *call;
    int64_t share_ms = call->timeout_ms / 4;
    limited.timeout_ms =
        options_limit_ms(options, share_ms < STATEMENT_MS ? share_ms : STATEMENT_MS);
    limited.deadline_ms = clock_monotonic_ms() + limited.timeout_ms;
    return limited;
}

typedef struct {
    profile *sample;
    int64_t most_rows;
    int64_t row_count; /* may pass most_rows by one, which tells that there are more */
} table_sample;

static bool add_cell(void *context, size_t column, cell value)
{
    table_sample *self = context;
    self->row_count += column == 0;
    if (self->row_count <= self->most_rows)
        profile_add(self->sample, column, value);
    return !profile_is_full(self->sample);
}

static void append_columns(const survey *self, const catalog_table *entry, profile *sample,
                           buffer *sql)
{
    for (size_t i = 0; i < entry->columns.count; i++) {
        const catalog_column *column = &entry->columns.items[i];
        buffer_append_text(sql, i > 0 ? ", " : "SELECT ");
        if (column->is_secret)
            buffer_append_text(sql, "NULL");
        else if (!self->engine->append_column(self->session, entry, column, sql))
            profile_skip_values(sample, i);
    }
}

static void count_rows(const survey *self, source_call *call, catalog_table *entry, int64_t seen)
{
    if (!self->engine->count_rows || entry->row_count != COUNT_UNKNOWN)
        return;
    self->engine->count_rows(self->session, call, entry);
    if (entry->row_count >= seen)
        return;
    entry->row_count = COUNT_UNKNOWN;
    entry->is_estimate = false;
}

static survey_outcome sample_table(const survey *self, catalog_table *entry, profile_shared *shared,
                                   failure *why)
{
    bool is_stored = !text_equal(entry->kind, "view");
    table_sample read = {profile_new(entry), .most_rows = self->most_rows};
    AUTO_BUFFER buffer sql = {0};
    append_columns(self, entry, read.sample, &sql);
    buffer_printf(&sql, " FROM %s", entry->sql_name);
    /* A large table's first pages are only its oldest rows. */
    double share = entry->row_count > 0 ? (double)self->most_rows / (double)entry->row_count : 1;
    bool is_spread = self->engine->append_spread && is_stored &&
                     self->most_rows >= SPREAD_ROWS_MIN && share < 0.5;
    if (is_spread)
        self->engine->append_spread(&sql, share);
    buffer_printf(&sql, " LIMIT %lld", (long long)self->most_rows + (self->most_rows > 0));

    source_call limited = survey_statement_call(self->call, self->options);
    survey_outcome outcome =
        self->engine->read(self->session, &limited, sql.data, add_cell, &read, why);
    bool whole = outcome == SURVEY_ENDED && !is_spread && self->most_rows > 0 &&
                 read.row_count <= self->most_rows;
    if (!whole && is_stored && read.row_count > 0 && call_remaining_ms(&limited) > 0)
        count_rows(self, &limited, entry, read.row_count);
    profile_finish(&read.sample, whole, shared);
    return outcome;
}

static bool sample_tables(const survey *self, profile_shared *shared, failure *why)
{
    source_catalog *catalog = self->catalog;
    for (size_t i = 0; i < catalog->tables.count;) {
        if (!call_may_continue(self->call, why))
            return false;
        if (!survey_has_time(self->call))
            break;
        /* A foreign table would reach another server. With no rows to sample, a view is still
         * tried, since its owner may have lost the right to what it reads. */
        catalog_table *entry = &catalog->tables.items[i];
        bool is_tried = self->most_rows > 0 ? !text_equal(entry->kind, "foreign table")
                                            : text_equal(entry->kind, "view");
        is_tried &= !entry->by_person;
        survey_outcome outcome = is_tried ? sample_table(self, entry, shared, why) : SURVEY_CUT;
        if (outcome == SURVEY_LOST)
            return false;
        if (outcome != SURVEY_BROKEN) {
            i++;
            continue;
        }
        join_finder_forget(shared->joins, entry);
        catalog_drop_table(catalog, i, why->message, self->call->warnings);
    }
    return true;
}

bool survey_catalog(const survey_driver *engine, void *session, const source_options *options,
                    source_call *call, source_catalog *catalog, failure *why)
{
    survey self = {engine, session, options,
                   call,   catalog, .most_rows = options_sample_rows(options)};
    declared_settle(catalog, self.most_rows > 0);
    profile_shared shared = {PROFILE_CATALOG_BYTES, join_finder_new()};
    bool sampled = sample_tables(&self, &shared, why);
    if (sampled && self.most_rows > 0) {
        survey_look_closer(&self, shared.joins);
        code_tables_settle(catalog);
    }
    join_finder_destroy(&shared.joins);
    return sampled;
}
