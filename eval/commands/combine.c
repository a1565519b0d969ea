/* askq eval vote and askq eval merge: one report from several. */
#include "common/json.h"
#include "eval/commands/commands.h"
#include "eval/data/rows.h"
#include "eval/engine/execute.h"
#include "eval/metrics/choice.h"
#include "eval/report/report.h"

/* A new object from each question's key to its entries in the reports' `list`, in their order. */
static json_t *by_question(const json_t *reports, const char *list)
{
    json_auto_t *all = json_array();
    for (size_t index = 0; index < json_array_size(reports); index++)
        json_array_extend(all, field(json_array_get(reports, index), list));
    return rows_grouped(all, "key");
}

/* A new array of the questions that some report skipped and none scored. */
static json_t *still_skipped(const json_t *reports, const json_t *scored)
{
    json_auto_t *grouped = by_question(reports, "skipped");
    json_t *skipped = json_array();
    const char *key;
    json_t *entries;
    json_object_foreach (grouped, key, entries)
        if (!field(scored, key))
            json_array_append(skipped, json_array_get(entries, 0));
    return skipped;
}

static json_t *predictions_of(const json_t *candidates)
{
    json_t *predictions = json_array();
    for (size_t index = 0; index < json_array_size(candidates); index++)
        json_array_append(predictions, field(json_array_get(candidates, index), "prediction"));
    return predictions;
}

/* The winner's own tokens and time would understate what the vote cost, so they go. */
static json_t *elect(const json_t *candidates)
{
    json_auto_t *predictions = predictions_of(candidates);
    size_t votes;
    json_t *row = json_copy(json_array_get(candidates, choose_by_vote(predictions, &votes)));
    json_t *work = json_object();
    fields_copy(work, field(row, "work"), NAMES("run", "models"));
    field_set_number(work, "confidence", (double)votes / (double)json_array_size(candidates));
    json_object_set_new(row, "work", work);
    return row;
}

static bool any_correct(const json_t *candidates)
{
    bool found = false;
    for (size_t index = 0; index < json_array_size(candidates); index++)
        found |= field_flag(json_array_get(candidates, index), "correct");
    return found;
}

bool eval_vote(const arguments *given, int *exit_status, failure *why)
{
    json_auto_t *reports = reports_load(given, why);
    if (!reports)
        return false;
    json_auto_t *grouped = by_question(reports, "rows");
    json_auto_t *rows = json_array();
    json_int_t reachable = 0;
    const char *key;
    json_t *candidates;
    json_object_foreach (grouped, key, candidates) {
        json_array_append_new(rows, elect(candidates));
        reachable += any_correct(candidates);
    }
    json_auto_t *skipped = still_skipped(reports, grouped);
    const json_t *dataset = field(json_array_get(reports, 0), "dataset");
    json_auto_t *report = report_new("vote", dataset, rows, skipped);
    field_set(report, "made_from", given->files);
    json_object_set_new(report, "oracle",
                        json_pack("{s:I, s:f}", "correct", reachable, "share",
                                  (double)reachable / (double)json_array_size(rows)));
    return report_deliver(report, field_text(given->flags, "output"), given, exit_status, why);
}

/* A later report only fills gaps. If it could replace an answer that ran, asking again about the
 * misses would let the gold choose what to retry. */
bool eval_merge(const arguments *given, int *exit_status, failure *why)
{
    json_auto_t *reports = reports_load(given, why);
    if (!reports)
        return false;
    json_auto_t *grouped = by_question(reports, "rows");
    json_auto_t *chosen = json_array();
    const char *key;
    json_t *candidates;
    json_object_foreach (grouped, key, candidates) {
        json_auto_t *predictions = predictions_of(candidates);
        json_array_append(chosen, json_array_get(candidates, choose_first_valid(predictions)));
    }
    json_auto_t *skipped = still_skipped(reports, grouped);
    json_auto_t *dataset = report_dataset(json_array_get(reports, 0), given);
    json_auto_t *rows = execute_and_judge(given, dataset, chosen, skipped, why);
    if (!rows)
        return false;
    json_auto_t *report = report_new("merge", dataset, rows, skipped);
    field_set(report, "made_from", given->files);
    return report_deliver(report, field_text(given->flags, "output"), given, exit_status, why);
}
