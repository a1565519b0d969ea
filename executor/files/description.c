#include "executor/files/description.h"
#include "common/json.h"
#include "common/text.h"
#include "executor/files/attached.h"
#include "executor/source/catalog.h"
#include "executor/source/options.h"
#include "executor/source/survey.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Picking rows from all over a table scans it, and a scan that is cut short gives nothing. */
static const double SPREAD_SHARE_MIN = 0.01;

static char *spell(const json_t *keywords, const char *name)
{
    bool is_plain = *name && !isdigit((unsigned char)*name);
    for (const char *at = name; *at; at++)
        is_plain &= isalnum((unsigned char)*at) || *at == '_';
    for (size_t i = 0; is_plain && i < json_array_size(keywords); i++)
        is_plain = strcasecmp(name, row_text(json_array_get(keywords, i), 0)) != 0;
    return is_plain ? text_copy(name) : duck_quote_name(name);
}

static void add_table(source_catalog *catalog, const file_table *each, const json_t *keywords)
{
    AUTO_FREE char *name = file_table_full_name(each);
    AUTO_FREE char *schema = spell(keywords, each->schema);
    AUTO_FREE char *bare = spell(keywords, each->name);
    AUTO_FREE char *qualified = text_format("%s.%s", schema, bare);
    bool is_bare = text_equal(each->schema, DEFAULT_SCHEMA);
    catalog_table *entry = catalog_add_table(catalog, name, is_bare ? bare : qualified,
                                             each->is_view ? "view" : "table");
    entry->bare_name = is_bare ? NULL : text_copy("");
    for (size_t i = 0; i < each->columns.count; i++) {
        const file_column *column = &each->columns.items[i];
        AUTO_FREE char *spelt = spell(keywords, column->name);
        catalog_add_column(entry, column->name, spelt, column->type);
    }
    for (size_t i = 0; i < each->remarks.count; i++) {
        const file_remark *remark = &each->remarks.items[i];
        catalog_column *column = remark->level == REMARK_UNIT && remark->column
                                     ? catalog_find_column(entry, remark->column)
                                     : NULL;
        if (column && !column->comment)
            column->comment = text_copy(remark->message);
    }
}

/* "sales.csv", or "North in sales.xlsx". The caller frees it. */
static char *whereabouts(const file_table *each)
{
    if (text_equal(each->own_name, each->file->stem))
        return text_copy(each->file->name);
    return text_format("%s in %s", each->own_name, each->file->name);
}

static bool add_tables(workspace *self, source_call *call, source_catalog *catalog, failure *why)
{
    json_auto_t *keywords = engine_rows(
        self->engine, call, why,
        "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'");
    if (!keywords)
        return false;
    const file_table *first_refused = NULL;
    for (size_t i = 0; i < self->tables.count; i++) {
        const file_table *each = &self->tables.items[i];
        if (each->is_shown && each->refusal) {
            AUTO_FREE char *place = whereabouts(each);
            json_array_append_new(call->warnings, catalog_skip_notice(place, each->refusal));
            first_refused = first_refused ? first_refused : each;
        } else if (each->is_shown) {
            add_table(catalog, each, keywords);
            file_table_warn(each, REMARK_TIDIED, "file_tidied", NULL, call->warnings);
            file_table_warn(each, REMARK_RENAMED, "file_tidied", NULL, call->warnings);
            file_table_warn(each, REMARK_DOUBTFUL, "file_doubtful", NULL, call->warnings);
        }
    }
    if (catalog->tables.count > 0 || !first_refused)
        return true;
    AUTO_FREE char *place = whereabouts(first_refused);
    return fail(why, KIND_EXECUTION_FAILED, "%s cannot be read: %s", place, first_refused->refusal);
}

typedef struct {
    survey_sink *sink;
    void *context;
    bool is_cut;
} survey_pass;

static bool pass_cells(void *context, const cell *cells, size_t count)
{
    survey_pass *self = context;
    for (size_t i = 0; i < count; i++)
        self->is_cut = !self->sink(self->context, i, cells[i]);
    return !self->is_cut;
}

static survey_outcome read_rows(void *session, source_call *call, const char *sql,
                                survey_sink *sink, void *context, failure *why)
{
    const workspace *self = session;
    survey_pass pass = {sink, context, false};
    AUTO_RESULT_COLUMNS result_columns columns = {0};
    if (engine_describe(self->engine, call, sql, &columns, why) &&
        engine_read_cast(self->engine, call, sql, &columns, pass_cells, &pass, why))
        return pass.is_cut ? SURVEY_CUT : SURVEY_ENDED;
    bool is_broken = call_remaining_ms(call) > 0 && !failure_is(why, KIND_CANCELLED) &&
                     why->cause != CAUSE_TOO_LARGE;
    return is_broken ? SURVEY_BROKEN : SURVEY_CUT;
}

static bool append_column(void *session, const catalog_table *entry, const catalog_column *column,
                          buffer *sql)
{
    (void)session;
    (void)entry;
    buffer_append_text(sql, column->sql_name);
    return text_equal(column->type, "VARCHAR") || text_equal(column->type, "JSON") ||
           text_starts_with(column->type, "ENUM(");
}

static void append_spread(buffer *sql, double share)
{
    if (share >= SPREAD_SHARE_MIN)
        buffer_printf(sql, " TABLESAMPLE %f PERCENT (bernoulli, 1)", share * 100);
}

static const survey_driver surveyor = {
    .read = read_rows,
    .append_column = append_column,
    .append_spread = append_spread,
    .is_local = true,
};

/* Parquet and DuckDB's own tables know their counts. One that fails is dropped by the survey. */
static void count_rows(const workspace *self, source_call *call, source_catalog *catalog)
{
    for (size_t i = 0; i < catalog->tables.count; i++) {
        catalog_table *entry = &catalog->tables.items[i];
        if (text_equal(entry->kind, "view"))
            continue;
        failure ignored;
        source_call limited = survey_statement_call(call, self->config->options);
        json_auto_t *rows = engine_rows(self->engine, &limited, &ignored, "SELECT count(*) FROM %s",
                                        entry->sql_name);
        if (rows)
            entry->row_count = json_integer_value(json_array_get(json_array_get(rows, 0), 0));
    }
}

bool workspace_describe(workspace *self, source_call *call, source_catalog *catalog, failure *why)
{
    const source_options *options = self->config->options;
    if (!add_tables(self, call, catalog, why))
        return false;
    for (size_t i = 0; i < self->listing.passed_over.count; i++)
        json_array_append_new(
            call->warnings, notice_new("table_skipped", "%s", self->listing.passed_over.items[i]));
    access_warn_unmatched(self->rules, call->warnings);
    for (size_t i = 0; i < self->listing.files.count; i++) {
        const source_file *file = &self->listing.files.items[i];
        if (workspace_is_attached(self, file) &&
            !attached_read_declared(self->engine, call, file, &self->tables, catalog, why))
            return false;
    }
    if (options_sample_rows(options) > 0)
        count_rows(self, call, catalog);
    /* Parsing may have taken the half of the time after which no table is sampled. */
    source_call rest = *call;
    rest.timeout_ms = call_remaining_ms(call);
    return survey_catalog(&surveyor, self, options, &rest, catalog, why);
}
