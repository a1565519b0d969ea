/* parse_json_lines, of parsing.h. */
#include "common/json.h"
#include "common/text.h"
#include "executor/files/sheet/column.h"
#include "executor/files/stage.h"
#include <string.h>

/* No file has a slash in its name, so this hides no table. */
#define DRAFT "\"json/draft\""
#define DAY "\\d{4}-\\d\\d-\\d\\d"
#define TIME "[T ]\\d\\d:\\d\\d(:\\d\\d(\\.\\d+)?)?"

/* JSON has no dates. Text becomes one only where every value is in ISO 8601. */
static const struct {
    const char *type;
    const char *pattern;
} time_types[] = {
    {"DATE", DAY},
    {"TIMESTAMP", DAY "(" TIME ")?"},
    {"TIMESTAMPTZ", DAY TIME "(Z|[+-]\\d\\d(:?\\d\\d)?)"},
};

/* Every line decides the types, and no format fits the dates that DuckDB would guess at. */
static char *reader_of(const char *path)
{
    AUTO_FREE char *quoted = duck_quote_text(path);
    return text_format(
        "read_json(%s, format = 'newline_delimited', records = true, sample_size = -1, "
        "compression = 'uncompressed', hive_partitioning = false, map_inference_threshold = -1, "
        "field_appearance_threshold = 0, dateformat = '\x02%%Y', timestampformat = '\x02%%Y')",
        quoted);
}

/* The type to cast a column of text to, in *type, or NULL. */
static bool find_time_type(const parse_job *job, const char *name, const char **type, failure *why)
{
    AUTO_BUFFER buffer tests = {0};
    for (size_t i = 0; i < COUNT_OF(time_types); i++)
        buffer_printf(&tests,
                      "%sbool_and(regexp_full_match(v, '%s') AND try_cast(v AS %s) IS NOT NULL)",
                      i > 0 ? ", " : "", time_types[i].pattern, time_types[i].type);
    json_auto_t *rows = engine_rows(
        job->engine, job->call, why,
        "SELECT %s FROM (SELECT %s AS v FROM " DRAFT ") WHERE v IS NOT NULL", tests.data, name);
    for (size_t i = COUNT_OF(time_types); i > 0; i--)
        if (json_is_true(json_array_get(json_array_get(rows, 0), i - 1)))
            *type = time_types[i - 1].type;
    return rows != NULL;
}

/* A number in quotes that is short and has no leading zero is more often an amount than a code. */
static bool is_amount(const cell_readings *readings)
{
    enum { IDENTIFIER_DIGITS_MIN = 10 };
    if (readings->form != FORM_NUMBER)
        return false;
    const written_number *number =
        &readings->numbers[readings->fits[MARK_POINT] ? MARK_POINT : MARK_COMMA];
    return !number->is_code && number->whole_digits < IDENTIFIER_DIGITS_MIN;
}

static bool remark_on_text(const parse_job *job, const char *column, failure *why)
{
    AUTO_FREE char *name = duck_quote_name(column);
    json_auto_t *rows =
        engine_rows(job->engine, job->call, why,
                    "SELECT v FROM (SELECT %s AS v FROM " DRAFT ") WHERE v <> '' LIMIT 100", name);
    size_t dates = 0;
    size_t amounts = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        cell_readings readings;
        cell_read(span_of(row_text(json_array_get(rows, i), 0)), &readings);
        dates += readings.form == FORM_DATE;
        amounts += is_amount(&readings);
    }
    if (2 * dates > json_array_size(rows))
        remark_on_text_column(job->remarks, column,
                              "its dates are not all in one form of ISO 8601");
    else if (2 * amounts > json_array_size(rows))
        remark_on_text_column(job->remarks, column, "its numbers are in quotes");
    return rows != NULL;
}

static bool append_column(const parse_job *job, const json_t *described, buffer *sql, failure *why)
{
    AUTO_FREE char *name = duck_quote_name(row_text(described, 0));
    const char *found = row_text(described, 1);
    const char *type = NULL;
    if (text_equal(found, "VARCHAR") && !find_time_type(job, name, &type, why))
        return false;
    if (text_equal(found, "VARCHAR") && !type && !remark_on_text(job, row_text(described, 0), why))
        return false;
    if (text_equal(found, "HUGEINT")) /* Parquet would hold it as a float */
        type = "DECIMAL(38,0)";
    if (text_equal(found, "JSON"))
        remark_add(job->remarks, REMARK_DOUBTFUL, row_text(described, 0),
                   "has values of several types or only nulls, and is read as JSON");
    buffer_printf(sql, "%s%s%s%s AS %s", sql->size > 0 ? ", " : "", name, type ? "::" : "",
                  type ? type : "", name);
    return true;
}

/* DuckDB names the key Pay `Pay_1` if it has met `pay`, and what hides one must hide both. */
static void remark_on_renaming(const parse_job *job, const json_t *columns, size_t index)
{
    const char *name = row_text(json_array_get(columns, index), 0);
    const char *ending = strrchr(name, '_');
    if (!ending || !ending[1] || ending[1 + strspn(ending + 1, "0123456789")])
        return;
    AUTO_FREE char *key = text_copy_size(name, (size_t)(ending - name));
    for (size_t i = 0; i < index; i++) {
        const char *earlier = row_text(json_array_get(columns, i), 0);
        if (strcasecmp(earlier, key) == 0 && !text_equal(earlier, key))
            remark_add(job->remarks, REMARK_RENAMED, name, "%s", key);
    }
}

static bool write_parquet(const parse_job *job, failure *why)
{
    json_auto_t *columns = engine_rows(job->engine, job->call, why, "DESCRIBE " DRAFT);
    AUTO_BUFFER buffer selected = {0};
    for (size_t i = 0; i < json_array_size(columns); i++) {
        remark_on_renaming(job, columns, i);
        if (!append_column(job, json_array_get(columns, i), &selected, why))
            return false;
    }
    AUTO_FREE char *output = duck_quote_text(job->output);
    return columns && engine_run(job->engine, job->call, why,
                                 "COPY (SELECT %s FROM " DRAFT ") TO %s (FORMAT parquet)",
                                 buffer_text(&selected), output);
}

/* DuckDB's own message may quote the line, with any hidden columns. */
static bool refuse_if_malformed(const parse_job *job, const failure *why)
{
    static const char before_line[] = " in line ";
    if (why->cause != CAUSE_INVALID_VALUE && !failure_is(why, KIND_INVALID_SQL))
        return false;
    const char *line = strstr(why->message, before_line);
    if (line)
        remark_add(job->remarks, REMARK_REFUSED, NULL,
                   "line %lld, or one beside it, is not one JSON object with each key once",
                   strtoll(line + strlen(before_line), NULL, 10));
    else
        remark_add(job->remarks, REMARK_REFUSED, NULL,
                   "it is not JSON Lines, which has one object on each line");
    return true;
}

bool parse_json_lines(const parse_job *job, failure *why)
{
    AUTO_STAGED staged_text staged = {0};
    if (!stage_text(job, false, &staged, why))
        return false;
    if (!staged.path)
        return true;
    AUTO_FREE char *reader = reader_of(staged.path);
    if (!engine_run(job->engine, job->call, why,
                    "CREATE OR REPLACE TEMP TABLE " DRAFT " AS FROM %s", reader))
        return refuse_if_malformed(job, why);
    return write_parquet(job, why) && engine_run(job->engine, job->call, why, "DROP TABLE " DRAFT);
}
