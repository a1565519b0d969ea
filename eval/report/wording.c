#include "eval/report/wording.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"

static const breakdown breakdowns[] = {
    {"by_difficulty", "By difficulty"},
    {"by_database", "By database"},
    {"by_confidence", "By confidence"},
    {0},
};

const breakdown *wording_breakdowns(void)
{
    return breakdowns;
}

char *wording_title(const json_t *report)
{
    buffer title = {0};
    buffer_printf(&title, "%s, %s", field_text_or(field(report, "dataset"), "name", ""),
                  field_text_or(report, "configuration", field_text_or(report, "kind", "")));
    size_t index;
    json_t *model;
    json_array_foreach (field(report, "models"), index, model)
        buffer_printf(&title, ", %s", json_string_value(model));
    return buffer_take(&title);
}

char *wording_accuracy(const json_t *group)
{
    const json_t *range = field(group, "interval");
    return text_format("%.1f%% (%.1f to %.1f)", 100 * field_number(group, "accuracy", 0),
                       100 * json_number_value(json_array_get(range, 0)),
                       100 * json_number_value(json_array_get(range, 1)));
}

static void add_share(json_t *figures, const char *label, const json_t *share)
{
    if (share)
        json_object_set_new(figures, label, json_sprintf("%.1f%%", 100 * json_number_value(share)));
}

static void add_count(json_t *figures, const char *label, int64_t count, const char *meaning)
{
    if (count > 0)
        json_object_set_new(figures, label, json_sprintf("%lld %s", (long long)count, meaning));
}

json_t *wording_figures(const json_t *report)
{
    json_t *figures = json_object();
    add_share(figures, "Valid queries", field(report, "valid_rate"));
    add_share(figures, "Schema recall", field(report, "schema_recall"));
    add_share(figures, "Oracle (picks by the gold)", field(field(report, "oracle"), "share"));
    const json_t *tokens = field(report, "tokens");
    const json_t *latency = field(report, "latency_ms");
    if (tokens) {
        json_object_set_new(figures, "Tokens a question",
                            json_sprintf("%.0f in, %.0f out", field_number(tokens, "input", 0),
                                         field_number(tokens, "output", 0)));
        json_object_set_new(figures, "Latency",
                            json_sprintf("%.2f s median, %.2f s p95",
                                         field_number(latency, "median", 0) / 1000,
                                         field_number(latency, "p95", 0) / 1000));
    }
    add_count(figures, "From the cache", field_integer(report, "cached", 0),
              "(not in tokens or latency)");
    add_count(figures, "Examples refused", field_integer(field(report, "examples"), "refused", 0),
              "that match the evaluation");
    add_count(figures, "Not scored", field_integer(report, "missing", 0), "without a prediction");
    return figures;
}

json_t *wording_skipped(const skip_list *skipped)
{
    json_t *counts = json_object();
    for (size_t index = 0; index < skipped->count; index++) {
        const skipped_question *entry = &skipped->items[index];
        AUTO_FREE char *reason =
            entry->reason == SKIP_MISSING_DATABASE
                ? text_format("the database %s is missing: %s", entry->db, entry->message)
                : text_format("the gold of question %s is unusable: %s", entry->id, entry->message);
        field_set_integer(counts, reason, field_integer(counts, reason, 0) + 1);
    }
    return counts;
}
