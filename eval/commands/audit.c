/* askq eval audit. */
#include "client/console/terminal.h"
#include "common/json.h"
#include "common/text.h"
#include "eval/commands/commands.h"
#include "eval/data/rows.h"
#include "eval/engine/execute.h"
#include "eval/report/load.h"
#include "eval/report/print.h"

static bool same_result(const query_outcome *recorded, const query_outcome *now)
{
    return text_equal(recorded->digest, now->digest) || (!recorded->digest && !now->digest);
}

/* NULL when the row is as recorded. `now` is NULL when it can no longer be scored. */
static const char *find_mismatch(const eval_row *recorded, const eval_row *now)
{
    if (!now)
        return "can no longer be scored";
    if (recorded->correct != now->correct)
        return now->correct ? "was recorded as wrong, and is right"
                            : "was recorded as right, and is wrong";
    if (!same_result(&recorded->gold, &now->gold))
        return "has a gold query that gives another result";
    return same_result(&recorded->prediction, &now->prediction)
               ? NULL
               : "has a prediction that gives another result";
}

static json_t *audit(const loaded_report *report, const scoring *executed)
{
    AUTO_GROUPS row_groups current = rows_grouped(&executed->usable, row_key);
    json_t *mismatches = json_array();
    json_int_t correct = 0;
    json_int_t marked_correct = 0;
    for (size_t index = 0; index < report->rows.count; index++) {
        const eval_row *recorded = &report->rows.items[index];
        const row_list *found = row_groups_find(&current, recorded->key);
        const eval_row *now = found ? found->items[0] : NULL;
        correct += now && now->correct;
        marked_correct += recorded->correct;
        const char *problem = find_mismatch(recorded, now);
        if (problem)
            json_array_append_new(mismatches, json_pack("{s:s, s:s, s:s, s:s}", "problem", problem,
                                                        "id", recorded->id, "db", recorded->db,
                                                        "question", recorded->question));
    }
    const json_t *figures = report->document;
    json_int_t total = (json_int_t)report->rows.count;
    bool adds_up = field_integer(figures, "correct", -1) == marked_correct &&
                   field_integer(figures, "total", -1) == total &&
                   field_number(figures, "accuracy", -1) == (double)marked_correct / (double)total;
    return json_pack("{s:I, s:I, s:I, s:b, s:o, s:o}", "total", total, "correct", correct,
                     "recorded_correct", (json_int_t)field_integer(figures, "correct", 0),
                     "adds_up", adds_up, "mismatches", mismatches, "skipped",
                     skip_list_to_json(&executed->skipped));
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
    AUTO_REPORTS report_list reports = {0};
    if (!reports_load(given, &reports, why))
        return false;
    loaded_report *report = &reports.items[0];
    report_relocate(report, given);
    /* Executing changes rows, so it gets its own. */
    AUTO_ROW_STORE row_store copies = {0};
    row_store_decode(field(report->document, "rows"), &copies);
    AUTO_ROWS row_list rows = row_store_list(&copies);
    AUTO_SCORING scoring executed = {0};
    if (!execute_and_judge(given, &report->dataset, &rows, &executed, why))
        return false;
    json_auto_t *result = audit(report, &executed);
    (given->json ? print_json : print_audit)(result);
    print_skipped(&executed.skipped);
    bool sound = field_flag(result, "adds_up") && json_array_size(field(result, "mismatches")) == 0;
    *exit_status = sound ? 0 : EXIT_REFUSED;
    return true;
}
