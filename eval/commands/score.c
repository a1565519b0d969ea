/* askq eval score. */
#include "common/json.h"
#include "common/text.h"
#include "eval/commands/commands.h"
#include "eval/data/dataset.h"
#include "eval/data/predictions.h"
#include "eval/engine/execute.h"
#include "eval/report/report.h"

bool eval_score(const arguments *given, int *exit_status, failure *why)
{
    const char *path = field_text(given->flags, "predictions");
    if (!path)
        return fail(why, KIND_USAGE, "`askq eval score` needs --predictions FILE");
    json_auto_t *dataset = arguments_dataset(given, why);
    json_auto_t *questions = dataset ? dataset_questions(dataset, why) : NULL;
    if (!questions)
        return false;
    /* A question that has no id has its position for one. */
    bool by_position = text_equal(field_text(given->flags, "keys"), "position");
    json_auto_t *predicted = predictions_attach(questions, path, by_position, why);
    json_auto_t *skipped = json_array();
    json_auto_t *rows =
        predicted ? execute_and_judge(given, dataset, predicted, skipped, why) : NULL;
    if (!rows)
        return false;
    json_auto_t *report = report_new("score", dataset, rows, skipped);
    field_set_integer(report, "missing",
                      (int64_t)(json_array_size(questions) - json_array_size(predicted)));
    return report_deliver(report, field_text(given->flags, "output"), given, exit_status, why);
}
