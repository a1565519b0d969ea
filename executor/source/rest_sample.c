#include "executor/source/rest_sample.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/profile/declared.h"
#include "executor/profile/profile.h"
#include "executor/source/options.h"
#include "executor/source/survey.h"

/* Rows come whole and as JSON, so fewer are read than from a SQL database. */
enum { SAMPLE_MAX_ROWS = 1000, SAMPLE_MAX_BYTES = 8 << 20 };

/* NULL when the query fails. */
static table *read_rows(const rest_sampler *sampler, source_call call, const catalog_table *entry,
                        const char *suffix, int64_t row_cap)
{
    AUTO_FREE char *query = text_format("%s%s%s", sampler->before_table, entry->sql_name, suffix);
    json_auto_t *warnings = json_array();
    call.warnings = warnings;
    call.row_cap = (size_t)(row_cap < SAMPLE_MAX_ROWS ? row_cap : SAMPLE_MAX_ROWS);
    call.byte_cap = SAMPLE_MAX_BYTES;
    failure ignored;
    AUTO_BYTES bytes *encoded = sampler->query(sampler->session, &call, query, &ignored);
    return encoded ? table_open(encoded, &ignored) : NULL;
}

static void sample_table(const rest_sampler *sampler, source_call call, int64_t sample_rows,
                         catalog_table *entry, profile_shared *shared)
{
    AUTO_TABLE table *count = read_rows(sampler, call, entry, sampler->count_rows, 1);
    if (!count || table_row_count(count) != 1)
        return;
    entry->row_count = table_cell(count, 0, 0).integer;
    if (sample_rows == 0)
        return;
    AUTO_TABLE table *rows = read_rows(sampler, call, entry, "", sample_rows);
    if (rows)
        profile_table(entry, rows, !table_truncated(rows), shared);
}

bool rest_sample_tables(const rest_sampler *sampler, const source_config *config, source_call *call,
                        source_catalog *catalog, failure *why)
{
    declared_settle(catalog, true);
    profile_shared shared = {.budget_bytes = PROFILE_CATALOG_BYTES};
    for (size_t i = 0; i < catalog->tables.count && survey_has_time(call); i++) {
        if (!call_may_continue(call, why))
            return false;
        sample_table(sampler, survey_statement_call(call, config->options),
                     options_sample_rows(config->options), &catalog->tables.items[i], &shared);
    }
    return true;
}
