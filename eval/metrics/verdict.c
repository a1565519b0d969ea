#include "eval/metrics/verdict.h"
#include "common/memory.h"
#include "common/text.h"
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

static const char *failure_category(const failure *why)
{
    for (size_t index = 0; index < COUNT_OF(failure_categories); index++) {
        const char *kind = failure_categories[index].kind;
        if (kind ? failure_is(why, kind) : why->cause == failure_categories[index].cause)
            return failure_categories[index].category;
    }
    return "other_error";
}

static bool has_every_table(const read_list *reads, const read_list *wanted)
{
    for (size_t index = 0; index < wanted->count; index++)
        if (!reads_have(reads, wanted->items[index].table, NULL))
            return false;
    return true;
}

/* Either list of reads is NULL when its query does not parse. */
static const char *miss_category(const eval_row *row, const read_list *gold_reads,
                                 const read_list *reads)
{
    const query_outcome *prediction = &row->prediction;
    if (prediction->error)
        return failure_category(prediction->error);
    if (prediction->truncated)
        return "truncated";
    bool both_parse = reads && gold_reads;
    if (both_parse && !has_every_table(reads, gold_reads))
        return "missing_table";
    size_t columns = json_array_size(prediction->columns);
    size_t gold_columns = json_array_size(row->gold.columns);
    if (columns != gold_columns)
        return columns > gold_columns ? "extra_columns" : "missing_columns";
    if (prediction->row_count == 0)
        return "empty_result";
    if (both_parse && !has_every_table(gold_reads, reads))
        return "extra_table";
    return prediction->row_count == row->gold.row_count ? "wrong_values" : "wrong_row_count";
}

static bool shows_every_table(const text_list *shown, const read_list *gold_reads)
{
    for (size_t index = 0; index < gold_reads->count; index++)
        if (!text_list_has(shown, gold_reads->items[index].table->name))
            return false;
    return true;
}

void verdict_give(eval_row *row, const source_catalog *catalog)
{
    AUTO_READS read_list by_gold = {0};
    AUTO_READS read_list by_prediction = {0};
    const read_list *gold_reads = references_of(&row->gold, catalog, &by_gold) ? &by_gold : NULL;
    const read_list *reads =
        references_of(&row->prediction, catalog, &by_prediction) ? &by_prediction : NULL;

    row->correct = text_equal(outcome_digest(&row->gold), outcome_digest(&row->prediction));
    free(row->category);
    row->category = row->correct ? NULL : text_copy(miss_category(row, gold_reads, reads));
    if (row->checks) {
        text_list_release(&row->failed_checks);
        row->failed_checks = checks_failures(row->checks, reads, catalog);
    }
    if (work_lists_tables(row->work) && gold_reads) {
        row->recall_is_known = true;
        row->recalled = shows_every_table(&row->work->tables, gold_reads);
    }
}
