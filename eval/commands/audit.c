/* askq eval audit. */
#include "client/cli/show/terminal.h"
#include "common/json.h"
#include "common/text.h"
#include "eval/commands/commands.h"
#include "eval/data/rows.h"
#include "eval/engine/execute.h"
#include "eval/report/print.h"
#include "eval/report/report.h"

static bool same_result(const json_t *recorded, const json_t *now, const char *side)
{
    return text_equal(field_text_or(field(recorded, side), "digest", ""),
                      field_text_or(field(now, side), "digest", ""));
}

/* NULL when the row is as recorded. `now` is NULL when it can no longer be scored. */
static const char *find_mismatch(const json_t *recorded, const json_t *now)
{
    if (!now)
        return "can no longer be scored";
    if (field_flag(recorded, "correct") != field_flag(now, "correct")) {
        return field_flag(now, "correct") ? "was recorded as wrong, and is right"
                                          : "was recorded as right, and is wrong";
    }
    if (!same_result(recorded, now, "gold"))
        return "has a gold query that gives another result";
    return same_result(recorded, now, "prediction") ? NULL
                                                    : "has a prediction that gives another result";
}

static json_t *audit(const json_t *report, const json_t *executed, json_t *skipped)
{
    json_auto_t *current = rows_by_key(executed);
    json_t *mismatches = json_array();
    json_int_t correct = 0;
    json_int_t marked_correct = 0;
    size_t index;
    json_t *recorded;
    json_array_foreach (field(report, "rows"), index, recorded) {
        const json_t *now = field(current, field_text(recorded, "key"));
        correct += field_flag(now, "correct");
        marked_correct += field_flag(recorded, "correct");
        const char *problem = find_mismatch(recorded, now);
        if (problem) {
            json_t *mismatch = json_pack("{s:s}", "problem", problem);
            fields_copy(mismatch, recorded, NAMES("id", "db", "question"));
            json_array_append_new(mismatches, mismatch);
        }
    }
    json_int_t total = (json_int_t)json_array_size(field(report, "rows"));
    bool adds_up = field_integer(report, "correct", -1) == marked_correct &&
                   field_integer(report, "total", -1) == total &&
                   field_number(report, "accuracy", -1) == (double)marked_correct / (double)total;
    return json_pack("{s:I, s:I, s:I, s:b, s:o, s:O}", "total", total, "correct", correct,
                     "recorded_correct", (json_int_t)field_integer(report, "correct", 0), "adds_up",
                     adds_up, "mismatches", mismatches, "skipped", skipped);
}

static void print_audit(const json_t *result)
{
    size_t index;
    json_t *mismatch;
    json_array_foreach (field(result, "mismatches"), index, mismatch) {
        say(stdout, STYLE_PLAIN, "Question %s (%s) %s: %s\n", field_text(mismatch, "id"),
            field_text(mismatch, "db"), field_text(mismatch, "problem"),
            field_text(mismatch, "question"));
    }
    if (!field_flag(result, "adds_up"))
        say(stdout, STYLE_PLAIN, "The report's totals are not those of its own rows.\n");
    say(stdout, STYLE_BOLD,
        "Executed again: %d of %d right, against %d recorded. Mismatches: %zu\n",
        (int)field_integer(result, "correct", 0), (int)field_integer(result, "total", 0),
        (int)field_integer(result, "recorded_correct", 0),
        json_array_size(field(result, "mismatches")));
}

bool eval_audit(const arguments *given, int *exit_status, failure *why)
{
    json_auto_t *reports = reports_load(given, why);
    if (!reports)
        return false;
    const json_t *report = json_array_get(reports, 0);
    json_auto_t *dataset = report_dataset(report, given);
    json_auto_t *rows = json_deep_copy(field(report, "rows"));
    json_auto_t *skipped = json_array();
    json_auto_t *executed = execute_and_judge(given, dataset, rows, skipped, why);
    if (!executed)
        return false;
    json_auto_t *result = audit(report, executed, skipped);
    (field_flag(given->flags, "json") ? print_json : print_audit)(result);
    print_report_problems(result);
    bool sound = field_flag(result, "adds_up") && json_array_size(field(result, "mismatches")) == 0;
    *exit_status = sound ? 0 : EXIT_REFUSED;
    return true;
}
