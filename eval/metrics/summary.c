#include "eval/metrics/summary.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "eval/data/rows.h"
#include "eval/metrics/statistics.h"
#include <math.h>

static const char *const difficulties[] = {"simple", "easy",        "moderate", "medium",
                                           "hard",   "challenging", "extra"};

static const struct {
    const char *name;
    double below;
} confidence_bands[] = {
    {"below 0.5", 0.5}, {"0.5 to 0.7", 0.7}, {"0.7 to 0.9", 0.9}, {"0.9 or more", INFINITY}};

static size_t count_flagged(const json_t *rows, const char *name)
{
    size_t count = 0;
    for (size_t index = 0; index < json_array_size(rows); index++)
        count += field_flag(json_array_get(rows, index), name);
    return count;
}

static void add_accuracy(json_t *to, const json_t *rows)
{
    size_t total = json_array_size(rows);
    size_t correct = count_flagged(rows, "correct");
    interval range = share_interval(correct, total);
    field_set_integer(to, "total", (int64_t)total);
    field_set_integer(to, "correct", (int64_t)correct);
    field_set_number(to, "accuracy", (double)correct / (double)total);
    json_object_set_new(to, "interval", json_pack("[f, f]", range.low, range.high));
}

static void append_group(json_t *groups, const char *name, const json_t *rows)
{
    if (json_array_size(rows) > 0) {
        json_t *group = json_pack("{s:s}", "name", name);
        add_accuracy(group, rows);
        json_array_append_new(groups, group);
    }
}

/* Groups named in `first` come in that order, and the others by name. */
static json_t *accuracy_by(const json_t *rows, const char *name, const char *const *first,
                           size_t first_count)
{
    json_auto_t *sorted = rows_sorted(rows, name);
    json_auto_t *grouped = rows_grouped(sorted, name);
    json_t *groups = json_array();
    for (size_t index = 0; index < first_count; index++) {
        append_group(groups, first[index], field(grouped, first[index]));
        json_object_del(grouped, first[index]);
    }
    const char *value;
    json_t *members;
    json_object_foreach (grouped, value, members)
        append_group(groups, value, members);
    return groups;
}

static json_t *accuracy_by_confidence(const json_t *rows)
{
    json_t *groups = json_array();
    double from = 0;
    for (size_t band = 0; band < COUNT_OF(confidence_bands); band++) {
        json_auto_t *members = json_array();
        for (size_t index = 0; index < json_array_size(rows); index++) {
            json_t *row = json_array_get(rows, index);
            double confidence = field_number(field(row, "work"), "confidence", -1);
            if (confidence >= from && confidence < confidence_bands[band].below)
                json_array_append(members, row);
        }
        append_group(groups, confidence_bands[band].name, members);
        from = confidence_bands[band].below;
    }
    return groups;
}

/* The most common first. */
static json_t *count_categories(const json_t *rows)
{
    json_auto_t *grouped = rows_grouped(rows, "category");
    json_t *counts = json_array();
    const char *name;
    json_t *members;
    json_object_foreach (grouped, name, members) {
        json_int_t count = (json_int_t)json_array_size(members);
        size_t place = 0;
        while (field_integer(json_array_get(counts, place), "count", 0) >= count)
            place++;
        json_array_insert_new(counts, place, json_pack("{s:s, s:I}", "name", name, "count", count));
    }
    return counts;
}

static void add_rates(json_t *report, const json_t *rows)
{
    size_t valid = 0;
    size_t recall_known = 0;
    size_t failing_checks = 0;
    json_auto_t *models = json_object();
    for (size_t index = 0; index < json_array_size(rows); index++) {
        const json_t *row = json_array_get(rows, index);
        valid += !field(field(row, "prediction"), "error");
        recall_known += field(row, "recalled") != NULL;
        failing_checks += json_array_size(field(row, "failed_checks")) > 0;
        size_t position;
        json_t *model;
        json_array_foreach (field(field(row, "work"), "models"), position, model)
            json_object_set_new(models, json_string_value(model), json_true());
    }
    json_object_set_new(report, "models", object_keys(models));
    field_set_number(report, "valid_rate", (double)valid / (double)json_array_size(rows));
    json_object_set_new(
        report, "schema_recall",
        recall_known ? json_real((double)count_flagged(rows, "recalled") / (double)recall_known)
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
static void add_costs(json_t *report, const json_t *rows)
{
    AUTO_FREE int64_t *times_ms = memory_new(json_array_size(rows), sizeof *times_ms);
    size_t count = 0;
    int64_t cached = 0;
    double input = 0;
    double output = 0;
    for (size_t index = 0; index < json_array_size(rows); index++) {
        const json_t *work = field(json_array_get(rows, index), "work");
        if (field_flag(work, "cached")) {
            cached++;
        } else if (field(work, "usage")) {
            times_ms[count++] = field_integer(work, "ms", 0);
            input += field_number(field(work, "usage"), "input_tokens", 0);
            output += field_number(field(work, "usage"), "output_tokens", 0);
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

void summary_add(json_t *report, const json_t *rows)
{
    add_accuracy(report, rows);
    add_rates(report, rows);
    add_costs(report, rows);
    json_object_set_new(report, "by_difficulty",
                        accuracy_by(rows, "difficulty", difficulties, COUNT_OF(difficulties)));
    json_object_set_new(report, "by_database", accuracy_by(rows, "db", NULL, 0));
    json_object_set_new(report, "by_confidence", accuracy_by_confidence(rows));
    json_object_set_new(report, "errors", count_categories(rows));
}
