#include "broker/base/metrics.h"
#include "broker/base/config.h"
#include "common/failure.h"
#include "common/memory.h"
#include "common/text.h"
#include <inttypes.h>
#include <stdlib.h>

static const char *const error_kinds[] = {KIND_INVALID_REQUEST,
                                          KIND_INVALID_PLAN,
                                          KIND_INVALID_SQL,
                                          KIND_EXECUTION_TIMEOUT,
                                          KIND_EXECUTION_FAILED,
                                          KIND_SANDBOX_FAILED,
                                          KIND_REPAIR_FAILED,
                                          KIND_PROVIDER_ERROR,
                                          KIND_BUDGET_EXCEEDED,
                                          KIND_RATE_LIMITED,
                                          KIND_QUOTA_EXCEEDED,
                                          KIND_OVERLOADED,
                                          KIND_UNAUTHORIZED,
                                          KIND_NOT_FOUND,
                                          KIND_UNANSWERABLE,
                                          KIND_WORKER_LOST,
                                          KIND_NEEDS_CLARIFICATION,
                                          KIND_CANCELLED,
                                          KIND_SOURCE_UNAVAILABLE,
                                          "",
                                          NULL};

enum { LABEL_VALUES_MAX = COUNT_OF(error_kinds) };

/* Every series exists from the start, so that a rate over its first event is right. A label that
 * is not listed counts as the last one. */
static const struct {
    const char *name;
    const char *help;
    const char *label;
    const char *const *values;
} counters[COUNTER_COUNT] = {
    [COUNTER_SUBMITTED] = {"askq_submissions_total", "Runs admitted", NULL, NULL},
    [COUNTER_RETRIES] = {"askq_retries_total", "Tasks given out again", "cause",
                         (const char *const[]){"worker_lost", "returned", NULL}},
    [COUNTER_TOKENS] = {"askq_tokens_total", "Model tokens", "direction",
                        (const char *const[]){"input", "output", NULL}},
    [COUNTER_MODEL_CALLS] = {"askq_model_calls_total", "Calls to a model", NULL, NULL},
    [COUNTER_CACHE_LOOKUPS] = {"askq_cache_lookups_total", "Look-ups in the model cache", "result",
                               (const char *const[]){"hit", "miss", NULL}},
    [COUNTER_REFUSALS] = {"askq_refusals_total", "Requests refused", "kind", error_kinds},
    [COUNTER_DEAD_LETTERS] = {"askq_dead_letters_total", "Runs that failed with worker_lost", NULL,
                              NULL},
};

static const char *const states[] = {"success", "partial", "failed", NULL};
static const char *const stages[] = {"queue",  "query",   "run",      "plan",    "check", "compile",
                                     "python", "caption", "critique", "connect", "other", NULL};
static const double bucket_ends_s[] = {0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1,
                                       2.5,   5,     10,    30,  60,   300};

typedef struct {
    int64_t buckets[COUNT_OF(bucket_ends_s)];
    int64_t count;
    double sum_s;
} histogram;

struct metrics {
    int64_t counts[COUNTER_COUNT][LABEL_VALUES_MAX];
    int64_t runs[COUNT_OF(states)][LABEL_VALUES_MAX];
    histogram stages[COUNT_OF(stages)];
};

metrics *metrics_new(void)
{
    return NEW(metrics);
}

void metrics_destroy(metrics **self)
{
    free(*self);
    *self = NULL;
}

static size_t position(const char *const *values, const char *value)
{
    size_t index = 0;
    while (values && values[index + 1] && !text_equal(values[index], value))
        index++;
    return index;
}

void metrics_count(metrics *self, counter which, const char *label, int64_t amount)
{
    self->counts[which][position(counters[which].values, label)] += amount;
}

void metrics_count_run(metrics *self, const char *state, const char *error_kind)
{
    self->runs[position(states, state)][position(error_kinds, error_kind)]++;
    metrics_count(self, COUNTER_DEAD_LETTERS, "", text_equal(error_kind, KIND_WORKER_LOST));
}

void metrics_observe(metrics *self, const char *stage, int64_t duration)
{
    histogram *observed = &self->stages[position(stages, stage)];
    double seconds = (double)duration / SECOND;
    for (size_t i = 0; i < COUNT_OF(bucket_ends_s); i++)
        observed->buckets[i] += seconds <= bucket_ends_s[i];
    observed->count++;
    observed->sum_s += seconds;
}

static int64_t sum_of(const int64_t counts[LABEL_VALUES_MAX])
{
    int64_t sum = 0;
    for (size_t i = 0; i < LABEL_VALUES_MAX; i++)
        sum += counts[i];
    return sum;
}

json_t *metrics_totals(const metrics *self)
{
    json_t *totals = json_object();
    field_set_integer(totals, "submitted", sum_of(self->counts[COUNTER_SUBMITTED]));
    for (size_t state = 0; states[state]; state++)
        field_set_integer(totals, states[state], sum_of(self->runs[state]));
    field_set_integer(totals, "refused", sum_of(self->counts[COUNTER_REFUSALS]));
    return totals;
}

void metrics_append_heading(buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s %s.\n# TYPE %s %s\n", name, help, name, type);
}

static void append_counter(const metrics *self, counter which, buffer *out)
{
    const char *name = counters[which].name;
    const char *const *values = counters[which].values;
    metrics_append_heading(out, name, "counter", counters[which].help);
    if (!values)
        buffer_printf(out, "%s %" PRId64 "\n", name, self->counts[which][0]);
    for (size_t i = 0; values && values[i]; i++)
        buffer_printf(out, "%s{%s=\"%s\"} %" PRId64 "\n", name, counters[which].label, values[i],
                      self->counts[which][i]);
}

static void append_runs(const metrics *self, buffer *out)
{
    metrics_append_heading(out, "askq_runs_total", "counter",
                           "Finished runs, by state and error kind");
    for (size_t state = 0; states[state]; state++) {
        for (size_t kind = 0; error_kinds[kind]; kind++) {
            bool is_possible =
                text_equal(states[state], "success") == text_equal(error_kinds[kind], "");
            if (is_possible || self->runs[state][kind])
                buffer_printf(out, "askq_runs_total{state=\"%s\",kind=\"%s\"} %" PRId64 "\n",
                              states[state], error_kinds[kind], self->runs[state][kind]);
        }
    }
}

static void append_histogram(const histogram *observed, const char *stage, buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(bucket_ends_s); i++)
        buffer_printf(out, "askq_stage_seconds_bucket{stage=\"%s\",le=\"%g\"} %" PRId64 "\n", stage,
                      bucket_ends_s[i], observed->buckets[i]);
    buffer_printf(out, "askq_stage_seconds_bucket{stage=\"%s\",le=\"+Inf\"} %" PRId64 "\n", stage,
                  observed->count);
    buffer_printf(out, "askq_stage_seconds_sum{stage=\"%s\"} %.6f\n", stage, observed->sum_s);
    buffer_printf(out, "askq_stage_seconds_count{stage=\"%s\"} %" PRId64 "\n", stage,
                  observed->count);
}

void metrics_append(const metrics *self, buffer *out)
{
    for (counter which = 0; which < COUNTER_COUNT; which++)
        append_counter(self, which, out);
    append_runs(self, out);
    metrics_append_heading(out, "askq_stage_seconds", "histogram",
                           "Time in each kind of task, in the queue, and for a whole run");
    for (size_t stage = 0; stages[stage]; stage++)
        append_histogram(&self->stages[stage], stages[stage], out);
}
