/* Counters and histograms since this broker became active. No label names a tenant or a question.
 */
#pragma once
#include "common/json.h"

typedef struct metrics metrics;

typedef enum {
    COUNTER_SUBMITTED,
    COUNTER_RETRIES,
    COUNTER_TOKENS,
    COUNTER_MODEL_CALLS,
    COUNTER_CACHE_LOOKUPS,
    COUNTER_REFUSALS,
    COUNTER_DEAD_LETTERS,
    COUNTER_COUNT,
} counter;

metrics *metrics_new(void);
void metrics_destroy(metrics **self);

/* `label` is "" for a counter that has none. */
void metrics_count(metrics *self, counter which, const char *label, int64_t amount);
void metrics_count_run(metrics *self, const char *state, const char *error_kind);
void metrics_observe(metrics *self, const char *stage, int64_t duration);

/* A new object: submitted, success, partial, failed and refused. */
json_t *metrics_totals(const metrics *self);
/* Appends them in Prometheus's text format. */
void metrics_append(const metrics *self, buffer *out);
void metrics_append_heading(buffer *out, const char *name, const char *type, const char *help);
