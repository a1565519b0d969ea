/* askq eval vote and askq eval merge: one report from several. */
#include "common/json.h"
#include "eval/commands/commands.h"
#include "eval/data/rows.h"
#include "eval/engine/execute.h"
#include "eval/metrics/choice.h"
#include "eval/report/load.h"
#include "eval/report/report.h"
#include <string.h>

/* Each question's rows, in the order of the reports. */
static row_groups by_question(const report_list *reports)
{
    AUTO_ROWS row_list all = {0};
    for (size_t index = 0; index < reports->count; index++) {
        const row_store *rows = &reports->items[index].rows;
        for (size_t position = 0; position < rows->count; position++)
            row_list_add(&all, &rows->items[position]);
    }
    return rows_grouped(&all, row_key);
}

/* The questions that some report skipped and none scored. */
static skip_list still_skipped(const report_list *reports, const row_groups *scored)
{
    skip_list skipped = {0};
    for (size_t index = 0; index < reports->count; index++) {
        const skip_list *entries = &reports->items[index].skipped;
        for (size_t position = 0; position < entries->count; position++) {
            const skipped_question *entry = &entries->items[position];
            if (!row_groups_find(scored, entry->key) && !skip_list_has(&skipped, entry->key))
                skip_list_add_copy(&skipped, entry);
        }
    }
    return skipped;
}

static void name_files(eval_report *report, const text_list *files)
{
    json_t *names = json_array();
    for (size_t index = 0; index < files->count; index++)
        json_array_append_new(names, json_text(files->items[index], strlen(files->items[index])));
    json_object_set_new(report->document, "made_from", names);
}

/* The winner's own tokens and time would understate what the vote cost, so they go. */
static eval_row *elect(const row_list *candidates)
{
    vote_result result = choose_by_vote(candidates);
    eval_row *row = candidates->items[result.winner];
    json_auto_t *work = json_object();
    if (row->work)
        fields_copy(work, row->work->recorded, NAMES("run", "models"));
    field_set_number(work, "confidence", (double)result.agreeing / (double)candidates->count);
    row_set_work(row, work);
    return row;
}

static bool any_correct(const row_list *candidates)
{
    bool found = false;
    for (size_t index = 0; index < candidates->count; index++)
        found |= candidates->items[index]->correct;
    return found;
}

bool eval_vote(const arguments *given, int *exit_status, failure *why)
{
    AUTO_REPORTS report_list reports = {0};
    if (!reports_load(given, &reports, why))
        return false;
    AUTO_GROUPS row_groups grouped = by_question(&reports);
    AUTO_ROWS row_list rows = {0};
    json_int_t reachable = 0;
    for (size_t index = 0; index < grouped.count; index++) {
        row_list_add(&rows, elect(&grouped.items[index].rows));
        reachable += any_correct(&grouped.items[index].rows);
    }
    AUTO_SKIPPED skip_list skipped = still_skipped(&reports, &grouped);
    AUTO_REPORT eval_report report = report_new("vote", &reports.items[0].dataset, &rows, &skipped);
    name_files(&report, &given->files);
    json_object_set_new(report.document, "oracle",
                        json_pack("{s:I, s:f}", "correct", reachable, "share",
                                  (double)reachable / (double)rows.count));
    return report_deliver(&report, given->output, given, exit_status, why);
}

/* A later report only fills gaps. If it could replace an answer that ran, asking again about the
 * misses would let the gold choose what to retry. */
bool eval_merge(const arguments *given, int *exit_status, failure *why)
{
    AUTO_REPORTS report_list reports = {0};
    if (!reports_load(given, &reports, why))
        return false;
    AUTO_GROUPS row_groups grouped = by_question(&reports);
    AUTO_ROWS row_list chosen = {0};
    for (size_t index = 0; index < grouped.count; index++)
        row_list_add(&chosen, choose_first_valid(&grouped.items[index].rows));
    loaded_report *first = &reports.items[0];
    report_relocate(first, given);
    AUTO_SCORING scoring scored = {.skipped = still_skipped(&reports, &grouped)};
    if (!execute_and_judge(given, &first->dataset, &chosen, &scored, why))
        return false;
    AUTO_REPORT eval_report report =
        report_new("merge", &first->dataset, &scored.usable, &scored.skipped);
    name_files(&report, &given->files);
    return report_deliver(&report, given->output, given, exit_status, why);
}
