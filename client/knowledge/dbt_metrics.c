#include "client/knowledge/dbt_metrics.h"
#include "client/csv.h"
#include "client/knowledge/dbt_metric_sql.h"
#include "common/json.h"
#include "common/text.h"
#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* "food_revenue" as people say it. The caller frees it. */
static char *spoken(const char *name)
{
    char *words = text_copy(name);
    for (char *at = words; (at = strchr(at, '_'));)
        *at = ' ';
    return words;
}

static void append_trimmed(buffer *out, const char *text)
{
    json_auto_t *trimmed = json_text_trimmed(text, strlen(text));
    buffer_append_text(out, json_string_value(trimmed));
}

static void append_filters(buffer *out, const char *opening, const json_t *filtered)
{
    json_auto_t *templates = json_array();
    dbt_collect_filters(templates, filtered);
    size_t index;
    json_t *template;
    json_array_foreach (templates, index, template) {
        buffer_append_text(out, index == 0 ? opening : " and ");
        append_trimmed(out, json_string_value(template));
    }
}

static void append_span(buffer *out, const char *opening, const json_t *window)
{
    AUTO_FREE char *span = text_format("%" PRId64 " %s", field_integer(window, "count", 1),
                                       field_text_or(window, "granularity", ""));
    if (window)
        buffer_printf(out, " %s %s", opening, span);
}

/* By its term, so that a question about this metric brings that one's definition too. */
static void append_input(buffer *out, const json_t *input)
{
    AUTO_FREE char *term = spoken(dbt_input_name(input));
    buffer_append_text(out, term);
    append_filters(out, " where ", input);
    append_span(out, "earlier by", field(input, "offset_window"));
    if (field_text(input, "offset_to_grain"))
        buffer_printf(out, " at the start of the %s", field_text(input, "offset_to_grain"));
}

static void append_derivation(buffer *out, const json_t *parameters)
{
    buffer_append_text(out, " Computed as ");
    append_trimmed(out, field_text_or(parameters, "expr", ""));
    size_t index;
    json_t *input;
    json_array_foreach (field(parameters, "metrics"), index, input) {
        buffer_printf(out, "%s%s is ", index == 0 ? ", where " : " and ",
                      field_text_or(input, "alias", dbt_input_name(input)));
        append_input(out, input);
    }
}

static void append_accumulation(buffer *out, const json_t *parameters)
{
    const json_t *own = field(parameters, "cumulative_type_params");
    buffer_append_text(out, " The running total of ");
    append_input(out, field(own, "metric") ? field(own, "metric") : field(parameters, "measure"));
    append_span(out, "over the last", field(field(own, "window") ? own : parameters, "window"));
    const char *grain =
        field_text_or(own, "grain_to_date", field_text(parameters, "grain_to_date"));
    if (grain)
        buffer_printf(out, " since the start of the %s", grain);
}

/* How a metric that has no SQL is computed. */
static void append_recipe(buffer *out, const json_t *metric)
{
    const char *type = field_text(metric, "type");
    const json_t *parameters = field(metric, "type_params");
    if (text_equal(type, "derived")) {
        append_derivation(out, parameters);
    } else if (text_equal(type, "cumulative")) {
        append_accumulation(out, parameters);
    } else if (text_equal(type, "ratio")) {
        buffer_append_text(out, " Computed as ");
        append_input(out, field(parameters, "numerator"));
        buffer_append_text(out, " divided by ");
        append_input(out, field(parameters, "denominator"));
    } else {
        append_filters(out, " Only rows where ", field(parameters, "measure"));
    }
    append_filters(out, " Only rows where ", metric);
}

void dbt_read_metric(dbt_project *project, const char *name, const json_t *metric)
{
    metric_sql made = dbt_metric_sql(project, metric);
    AUTO_FREE char *sql = buffer_take(&made.sql);
    if (made.lacks_table) {
        dbt_skip(project, "metric", name, made.obstacle);
        return;
    }
    AUTO_FREE char *term = spoken(name);
    const char *label = field_text_or(metric, "label", term);
    AUTO_BUFFER buffer meaning = {0};
    append_trimmed(&meaning, field_text_or(metric, "description", ""));
    if (meaning.size == 0)
        buffer_printf(&meaning, "The dbt metric %s.", name);

    json_t *record = json_pack("{ss}", "term", term);
    if (strcasecmp(label, term) != 0 && strcasecmp(label, name) != 0)
        json_object_set_new(record, "synonyms", json_pack("[s]", label));
    if (made.obstacle) {
        AUTO_FREE char *reason = text_format("only its meaning is kept, since %s", made.obstacle);
        dbt_skip(project, "metric", name, reason);
        buffer_append_text(&meaning, meaning.data[meaning.size - 1] == '.' ? "" : ".");
        append_recipe(&meaning, metric);
    } else {
        field_set_text(record, "sql", sql);
    }
    field_set_text(record, "table", made.table);
    field_set_text(record, "meaning", buffer_text(&meaning));
    dbt_add(project, NOTES_GLOSSARY, record);
}
