/* A dbt metric as a glossary term. */
#pragma once
#include "client/knowledge/dbt_project.h"

/* Adds the term, with a SQL expression if the metric is one aggregate over one table. */
void dbt_read_metric(dbt_project *project, const char *name, const json_t *metric);
