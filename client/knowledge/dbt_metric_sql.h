/* A dbt metric as one SQL expression over one table. */
#pragma once
#include "client/knowledge/dbt_project.h"

typedef struct {
    buffer sql;
    const char *table;    /* the catalog's name; NULL until one is met */
    const char *obstacle; /* why there is no such expression; NULL when there is */
    bool lacks_table;     /* the database does not show one of its tables */
} metric_sql;

/* The caller releases `sql`. */
metric_sql dbt_metric_sql(const dbt_project *project, const json_t *metric);

/* The name in a metric's input, which is an object or only that name. "" for none. */
const char *dbt_input_name(const json_t *input);
/* Adds to an array the conditions, as templates, in the `filter` of a metric or an input. */
void dbt_collect_filters(json_t *templates, const json_t *filtered);
