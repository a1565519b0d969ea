/* askq eval score. */
#include "common/json.h"
#include "common/text.h"
#include "eval/commands/commands.h"
#include "eval/data/predictions.h"
#include "eval/engine/execute.h"
#include "eval/report/report.h"

bool eval_score(const arguments *given, int *exit_status, failure *why)
{
    if (!given->predictions)
        return fail(why, KIND_USAGE, "`askq eval score` needs --predictions FILE");
    AUTO_DATASET eval_dataset dataset = {0};
    AUTO_ROW_STORE row_store questions = {0};
    if (!arguments_dataset(given, &dataset, why) || !dataset_questions(&dataset, &questions, why))
        return false;
    /* A question that has no id has its position for one. */
    bool by_position = text_equal(given->keys, "position");
    AUTO_ROWS row_list predicted = {0};
    AUTO_SCORING scoring scored = {0};
    if (!predictions_attach(&questions, given->predictions, by_position, &predicted, why) ||
        !execute_and_judge(given, &dataset, &predicted, &scored, why))
        return false;
    AUTO_REPORT eval_report report = report_new("score", &dataset, &scored.usable, &scored.skipped);
    field_set_integer(report.document, "missing", (int64_t)(questions.count - predicted.count));
    return report_deliver(&report, given->output, given, exit_status, why);
}
