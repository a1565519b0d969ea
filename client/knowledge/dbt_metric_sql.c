#include "client/knowledge/dbt_metric_sql.h"
#include "common/json.h"
#include "common/text.h"
#include <string.h>

enum { NESTING_MAX = 8, SQL_MAX_BYTES = 4000 };

static const char name_letters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

typedef struct {
    const dbt_project *project;
    metric_sql made;
    int depth;
} writer;

static bool append_metric(writer *self, const json_t *metric, json_t *outer_filters);

static bool give_up(writer *self, const char *obstacle)
{
    self->made.obstacle = obstacle;
    return false;
}

const char *dbt_input_name(const json_t *input)
{
    return json_is_string(input) ? json_string_value(input) : field_text_or(input, "name", "");
}

void dbt_collect_filters(json_t *templates, const json_t *filtered)
{
    const json_t *filter = field(filtered, "filter");
    if (field_text(filter, "where_sql_template"))
        json_array_append(templates, field(filter, "where_sql_template"));
    size_t index;
    json_t *each;
    json_array_foreach (field(filter, "where_filters"), index, each)
        if (field_text(each, "where_sql_template"))
            json_array_append(templates, field(each, "where_sql_template"));
}

static void append_operand(buffer *out, const char *expression)
{
    bool is_name = expression[strspn(expression, name_letters)] == '\0';
    buffer_printf(out, is_name ? "%s" : "(%s)", expression);
}

/* What {{ Dimension('entity__name') }} or {{ Entity('name') }} stands for in the model itself. A
 * time dimension is cut to its grain, which the column is not. */
static const json_t *own_element(const json_t *model, const char *call)
{
    const char *quote = call + strcspn(call, "'\"");
    if (!*quote || strchr(call, ',') || strchr(call, '.'))
        return NULL;
    AUTO_FREE char *path = text_copy_size(quote + 1, strcspn(quote + 1, "'\""));
    call += strspn(call, " ");
    if (text_starts_with(call, "Entity"))
        return dbt_find_named(field(model, "entities"), path);
    char *joint = strstr(path, "__");
    if (!joint || !text_starts_with(call, "Dimension"))
        return NULL;
    *joint = '\0';
    const json_t *entity = dbt_find_named(field(model, "entities"), path);
    bool is_own = entity ? !text_equal(field_text(entity, "type"), "foreign")
                         : text_equal(field_text(model, "primary_entity"), path);
    const json_t *dimension = is_own ? dbt_find_named(field(model, "dimensions"), joint + 2) : NULL;
    return text_equal(field_text(dimension, "type"), "time") ? NULL : dimension;
}

static bool append_condition(writer *self, const json_t *model, const char *template)
{
    buffer *out = &self->made.sql;
    for (const char *open; (open = strstr(template, "{{"));) {
        const char *close = strstr(open, "}}");
        AUTO_FREE char *call = close ? text_copy_size(open + 2, (size_t)(close - open - 2)) : NULL;
        const json_t *element = call ? own_element(model, call) : NULL;
        if (!element)
            return give_up(self, "its filter is not on a plain column of its own table");
        buffer_append(out, template, (size_t)(open - template));
        append_operand(out, dbt_expression(element));
        template = close + 2;
    }
    buffer_append_text(out, template);
    while (out->size > 0 && strchr(" \r\n", out->data[out->size - 1]))
        buffer_truncate(out, out->size - 1);
    return true;
}

static bool append_filtered(writer *self, const json_t *model, const char *value,
                            const json_t *filters)
{
    buffer *out = &self->made.sql;
    bool several = json_array_size(filters) > 1;
    size_t index;
    json_t *template;
    json_array_foreach (filters, index, template) {
        buffer_printf(out, "%s%s", index == 0 ? "CASE WHEN " : " AND ", several ? "(" : "");
        if (!append_condition(self, model, json_string_value(template)))
            return false;
        buffer_append_text(out, several ? ")" : "");
    }
    buffer_printf(out, json_array_size(filters) > 0 ? " THEN %s END" : "%s", value);
    return true;
}

/* What comes before the value, whose bracket it opens. The caller frees it. NULL if unknown. */
static char *aggregate_opening(const char *dialect_name, const json_t *measure, const char *value)
{
    static const char *const openings[][2] = {
        {"sum", "SUM("},     {"sum_boolean", "SUM("},
        {"count", "COUNT("}, {"count_distinct", "COUNT(DISTINCT "},
        {"average", "AVG("}, {"min", "MIN("},
        {"max", "MAX("},     {"median", "percentile_cont(0.5) WITHIN GROUP (ORDER BY "},
    };
    const char *aggregate = field_text(measure, "agg");
    const json_t *parameters = field(measure, "agg_params");
    if (text_equal(aggregate, "sum") && text_equal(value, "1"))
        return text_copy("COUNT(");
    if (text_equal(aggregate, "median") && !text_equal(dialect_name, "postgres"))
        return text_copy("median(");
    if (text_equal(aggregate, "percentile") && field(parameters, "percentile"))
        return text_format("percentile_%s(%g) WITHIN GROUP (ORDER BY ",
                           field_flag(parameters, "use_discrete_percentile") ? "disc" : "cont",
                           field_number(parameters, "percentile", 0));
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (text_equal(aggregate, openings[i][0]))
            return text_copy(openings[i][1]);
    return NULL;
}

static bool append_aggregate(writer *self, const json_t *model, const json_t *measure,
                             const char *expression, const json_t *filters)
{
    const char *table = model ? dbt_table_of(self->project, model) : NULL;
    self->made.lacks_table |= !table;
    if (!table)
        return give_up(self, "the database does not show its table");
    if (self->made.table && !text_equal(self->made.table, table))
        return give_up(self, "it spans several tables");
    self->made.table = table;
    if (field(measure, "non_additive_dimension"))
        return give_up(self, "it does not add up over time");
    AUTO_FREE char *opening =
        aggregate_opening(self->project->catalog->dialect, measure, expression);
    if (!opening)
        return give_up(self, "askq does not know its aggregate");
    bool counts_flags = text_equal(field_text(measure, "agg"), "sum_boolean");
    AUTO_FREE char *value =
        text_format(counts_flags ? "CASE WHEN %s THEN 1 ELSE 0 END" : "%s", expression);
    buffer_append_text(&self->made.sql, opening);
    bool is_whole = append_filtered(self, model, value, filters);
    buffer_append_char(&self->made.sql, ')');
    return is_whole;
}

/* From dbt 1.12 the metric holds its aggregate. Before, it names a semantic model's measure. */
static bool append_simple(writer *self, const json_t *metric, json_t *filters)
{
    const json_t *parameters = field(metric, "type_params");
    const json_t *own = field(parameters, "metric_aggregation_params");
    if (own) {
        const json_t *model =
            field(self->project->semantic_models, field_text_or(own, "semantic_model", ""));
        const char *expression = field_text_or(own, "expr", field_text_or(metric, "name", ""));
        return append_aggregate(self, model, own, field_text_or(parameters, "expr", expression),
                                filters);
    }
    const json_t *input = field(parameters, "measure");
    dbt_collect_filters(filters, input);
    const char *name;
    json_t *model;
    json_object_foreach (self->project->semantic_models, name, model) {
        const json_t *measure = dbt_find_named(field(model, "measures"), dbt_input_name(input));
        if (measure)
            return append_aggregate(self, model, measure, dbt_expression(measure), filters);
    }
    return give_up(self, "the manifest lacks its measure");
}

static bool append_input(writer *self, const json_t *input, json_t *outer_filters)
{
    if (field(input, "offset_window") || field(input, "offset_to_grain"))
        return give_up(self, "it compares periods");
    json_auto_t *filters = json_copy(outer_filters);
    dbt_collect_filters(filters, input);
    return append_metric(self, field(self->project->metrics, dbt_input_name(input)), filters);
}

/* The 1.0 keeps a database from dividing whole numbers as whole numbers. */
static bool append_ratio(writer *self, const json_t *parameters, json_t *filters)
{
    buffer_append_text(&self->made.sql, "(1.0 * ");
    if (!append_input(self, field(parameters, "numerator"), filters))
        return false;
    buffer_append_text(&self->made.sql, " / NULLIF(");
    if (!append_input(self, field(parameters, "denominator"), filters))
        return false;
    buffer_append_text(&self->made.sql, ", 0))");
    return true;
}

static const json_t *input_called(const json_t *inputs, const char *word)
{
    size_t index;
    json_t *input;
    json_array_foreach (inputs, index, input)
        if (text_equal(field_text_or(input, "alias", dbt_input_name(input)), word))
            return input;
    return NULL;
}

static bool append_derived(writer *self, const json_t *parameters, json_t *filters)
{
    buffer *out = &self->made.sql;
    const char *at = field_text_or(parameters, "expr", "");
    bool divides = strchr(at, '/') != NULL;
    buffer_append_char(out, '(');
    while (*at) {
        size_t size = strspn(at, name_letters);
        AUTO_FREE char *word = text_copy_size(at, size > 0 ? size : 1);
        at += strlen(word);
        const json_t *input = input_called(field(parameters, "metrics"), word);
        if (!input) {
            buffer_append_text(out, word);
            continue;
        }
        buffer_append_text(out, divides ? "(1.0 * " : "");
        if (!append_input(self, input, filters))
            return false;
        buffer_append_text(out, divides ? ")" : "");
    }
    buffer_append_char(out, ')');
    return self->made.table || give_up(self, "it reads no table");
}

static bool append_by_type(writer *self, const json_t *metric, json_t *filters)
{
    const char *type = field_text(metric, "type");
    if (text_equal(type, "simple"))
        return append_simple(self, metric, filters);
    if (text_equal(type, "ratio"))
        return append_ratio(self, field(metric, "type_params"), filters);
    if (text_equal(type, "derived"))
        return append_derived(self, field(metric, "type_params"), filters);
    return give_up(self, "it is not one aggregate over a table's rows");
}

static bool append_metric(writer *self, const json_t *metric, json_t *outer_filters)
{
    if (self->depth == NESTING_MAX || self->made.sql.size > SQL_MAX_BYTES)
        return give_up(self, "it is built of too many other metrics");
    json_auto_t *filters = json_copy(outer_filters);
    dbt_collect_filters(filters, metric);
    self->depth++;
    bool is_whole = append_by_type(self, metric, filters);
    self->depth--;
    return is_whole;
}

metric_sql dbt_metric_sql(const dbt_project *project, const json_t *metric)
{
    writer writing = {.project = project};
    json_auto_t *no_filters = json_array();
    append_metric(&writing, metric, no_filters);
    return writing.made;
}
