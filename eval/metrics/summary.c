#include "eval/metrics/summary.h"
#include "client/console/usage.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "eval/data/rows.h"
#include "eval/metrics/statistics.h"
#include <math.h>

static const char *const difficulties[] = {"simple", "easy",        "moderate", "medium",
                                           "hard",   "challenging", "extra",    NULL};

static const struct {
    const char *name;
    double below;
} confidence_bands[] = {
    {"below 0.5", 0.5}, {"0.5 to 0.7", 0.7}, {"0.7 to 0.9", 0.9}, {"0.9 or more", INFINITY}};

static void add_accuracy(json_t *to, const row_list *rows)
{
    size_t correct = 0;
    for (size_t index = 0; index < rows->count; index++)
        correct += rows->items[index]->correct;
    interval range = share_interval(correct, rows->count);
    field_set_integer(to, "total", (int64_t)rows->count);
    field_set_integer(to, "correct", (int64_t)correct);
    field_set_number(to, "accuracy", (double)correct / (double)rows->count);
    json_object_set_new(to, "interval", json_pack("[f, f]", range.low, range.high));
}

/* `rows` may be NULL. */
static void append_group(json_t *groups, const char *name, const row_list *rows)
{
    if (rows && rows->count > 0) {
        json_t *group = json_pack("{s:s}", "name", name);
        add_accuracy(group, rows);
        json_array_append_new(groups, group);
    }
}

/* Groups named in `first`, which ends in NULL, come in that order, and the others by name. */
static json_t *accuracy_by(const row_list *rows, row_text *name, const char *const *first)
{
    AUTO_ROWS row_list sorted = rows_sorted(rows, name);
    AUTO_GROUPS row_groups grouped = rows_grouped(&sorted, name);
    json_t *groups = json_array();
    for (const char *const *value = first; *value; value++)
        append_group(groups, *value, row_groups_find(&grouped, *value));
    for (size_t index = 0; index < grouped.count; index++) {
        const row_group *group = &grouped.items[index];
        if (!text_in(group->name, first))
            append_group(groups, group->name, &group->rows);
    }
    return groups;
}

static json_t *accuracy_by_confidence(const row_list *rows)
{
    json_t *groups = json_array();
    double from = 0;
    for (size_t band = 0; band < COUNT_OF(confidence_bands); band++) {
        AUTO_ROWS row_list members = {0};
        for (size_t index = 0; index < rows->count; index++) {
            const model_work *work = rows->items[index]->work;
            if (work && work->confidence >= from && work->confidence < confidence_bands[band].below)
                row_list_add(&members, rows->items[index]);
        }
        append_group(groups, confidence_bands[band].name, &members);
        from = confidence_bands[band].below;
    }
    return groups;
}

/* The most common first. */
static json_t *count_categories(const row_list *rows)
{
    AUTO_GROUPS row_groups grouped = rows_grouped(rows, row_category);
    json_t *counts = json_array();
    for (size_t index = 0; index < grouped.count; index++) {
        const row_group *group = &grouped.items[index];
        size_t place = 0;
        for (size_t earlier = 0; earlier < index; earlier++)
            place += grouped.items[earlier].rows.count >= group->rows.count;
        json_array_insert_new(
            counts, place,
            json_pack("{s:s, s:I}", "name", group->name, "count", (json_int_t)group->rows.count));
    }
    return counts;
}

static json_t *models_of(const row_list *rows)
{
    AUTO_TEXTS text_list seen = {0};
    json_t *models = json_array();
    for (size_t index = 0; index < rows->count; index++) {
        const model_work *work = rows->items[index]->work;
        for (size_t position = 0; work && position < work->models.count; position++) {
            const char *model = work->models.items[position];
            if (!text_list_has(&seen, model)) {
                text_list_add(&seen, model);
                json_array_append_new(models, json_string(model));
            }
        }
    }
    return models;
}

static void add_rates(json_t *report, const row_list *rows)
{
    size_t valid = 0;
    size_t recall_known = 0;
    size_t recalled = 0;
    size_t failing_checks = 0;
    for (size_t index = 0; index < rows->count; index++) {
        const eval_row *row = rows->items[index];
        valid += !row->prediction.error;
        recall_known += row->recall_is_known;
        recalled += row->recalled;
        failing_checks += row->failed_checks.count > 0;
    }
    field_set_number(report, "valid_rate", (double)valid / (double)rows->count);
    json_object_set_new(report, "schema_recall",
                        recall_known ? json_real((double)recalled / (double)recall_known)
                                     : json_null());
    field_set_integer(report, "failed_checks", (int64_t)failing_checks);
}

static int compare_times(const void *left, const void *right)
{
    int64_t difference = *(const int64_t *)left - *(const int64_t *)right;
    return (difference > 0) - (difference < 0);
}

static json_int_t percentile(const int64_t *sorted, size_t count, size_t percent)
{
    return sorted[(count * percent + 99) / 100 - 1];
}

/* A cached reply costs no tokens and no time, so its question is left out of both. */
static void add_costs(json_t *report, const row_list *rows)
{
    AUTO_FREE int64_t *times_ms = memory_new(rows->count, sizeof *times_ms);
    size_t count = 0;
    int64_t cached = 0;
    double input = 0;
    double output = 0;
    for (size_t index = 0; index < rows->count; index++) {
        const model_work *work = rows->items[index]->work;
        if (work && work->cached) {
            cached++;
        } else if (work && work->usage) {
            times_ms[count++] = work->ms;
            input += (double)work->usage->input_tokens;
            output += (double)work->usage->output_tokens;
        }
    }
    field_set_integer(report, "cached", cached);
    field_set(report, "tokens", NULL);
    field_set(report, "latency_ms", NULL);
    if (count == 0)
        return;
    qsort(times_ms, count, sizeof *times_ms, compare_times);
    json_object_set_new(
        report, "tokens",
        json_pack("{s:f, s:f}", "input", input / (double)count, "output", output / (double)count));
    json_object_set_new(report, "latency_ms",
                        json_pack("{s:I, s:I}", "median", percentile(times_ms, count, 50), "p95",
                                  percentile(times_ms, count, 95)));
}

void summary_add(json_t *report, const row_list *rows)
{
    add_accuracy(report, rows);
    json_object_set_new(report, "models", models_of(rows));
    add_rates(report, rows);
    add_costs(report, rows);
    json_object_set_new(report, "by_difficulty", accuracy_by(rows, row_difficulty, difficulties));
    json_object_set_new(report, "by_database", accuracy_by(rows, row_database, NO_NAMES));
    json_object_set_new(report, "by_confidence", accuracy_by_confidence(rows));
    json_object_set_new(report, "errors", count_categories(rows));
}
