#include "eval/metrics/verdict.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "eval/engine/outcome.h"
#include "eval/metrics/checks.h"
#include "eval/metrics/references.h"

/* The first match wins. A row has a kind or a cause. */
static const struct {
    const char *kind;
    failure_cause cause;
    const char *category;
} failure_categories[] = {
    {KIND_PROVIDER_ERROR, CAUSE_NONE, "provider_error"},
    {KIND_UNANSWERABLE, CAUSE_NONE, "declined"},
    {KIND_NEEDS_CLARIFICATION, CAUSE_NONE, "declined"},
    {NULL, CAUSE_UNKNOWN_COLUMN, "unknown_column"},
    {NULL, CAUSE_UNKNOWN_TABLE, "unknown_table"},
    {NULL, CAUSE_AMBIGUOUS_NAME, "ambiguous_column"},
    {NULL, CAUSE_SYNTAX, "syntax_error"},
    {KIND_EXECUTION_TIMEOUT, CAUSE_NONE, "timeout"},
    {KIND_INVALID_PLAN, CAUSE_NONE, "no_query"},
    {KIND_SANDBOX_FAILED, CAUSE_NONE, "python_error"},
};

static const char *failure_category(const json_t *error)
{
    failure why;
    failure_from_json(&why, error);
    for (size_t index = 0; index < COUNT_OF(failure_categories); index++) {
        const char *kind = failure_categories[index].kind;
        if (kind ? failure_is(&why, kind) : why.cause == failure_categories[index].cause)
            return failure_categories[index].category;
    }
    return "other_error";
}

static bool has_every_table(const json_t *references, json_t *wanted)
{
    for (void *at = json_object_iter(wanted); at; at = json_object_iter_next(wanted, at))
        if (!field(references, json_object_iter_key(at)))
            return false;
    return true;
}

static const char *miss_category(const json_t *gold, const json_t *prediction, json_t *gold_reads,
                                 json_t *reads)
{
    if (field(prediction, "error"))
        return failure_category(field(prediction, "error"));
    if (field_flag(prediction, "truncated"))
        return "truncated";
    if (reads && !has_every_table(reads, gold_reads))
        return "missing_table";
    size_t columns = json_array_size(field(prediction, "columns"));
    size_t gold_columns = json_array_size(field(gold, "columns"));
    if (columns != gold_columns)
        return columns > gold_columns ? "extra_columns" : "missing_columns";
    if (field_integer(prediction, "row_count", 0) == 0)
        return "empty_result";
    if (gold_reads && !has_every_table(gold_reads, reads))
        return "extra_table";
    bool same_count = json_equal(field(prediction, "row_count"), field(gold, "row_count"));
    return same_count ? "wrong_values" : "wrong_row_count";
}

static bool shows_every_table(const json_t *shown, json_t *gold_reads)
{
    json_auto_t *names = json_object();
    for (size_t index = 0; index < json_array_size(shown); index++)
        json_object_set_new(names, json_string_value(json_array_get(shown, index)), json_true());
    return has_every_table(names, gold_reads);
}

void verdict_give(json_t *row, const json_t *catalog)
{
    const json_t *gold = field(row, "gold");
    const json_t *prediction = field(row, "prediction");
    json_auto_t *gold_reads = references_of(gold, catalog);
    json_auto_t *reads = references_of(prediction, catalog);

    bool correct = text_equal(outcome_digest(gold), outcome_digest(prediction));
    field_set_flag(row, "correct", correct);
    field_set_text(row, "category",
                   correct ? NULL : miss_category(gold, prediction, gold_reads, reads));
    if (field(row, "checks")) {
        json_object_set_new(row, "failed_checks",
                            checks_failures(field(row, "checks"), reads, catalog));
    }
    const json_t *shown = field(field(row, "work"), "tables");
    if (shown && gold_reads)
        field_set_flag(row, "recalled", shows_every_table(shown, gold_reads));
}
