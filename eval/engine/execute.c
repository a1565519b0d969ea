#include "eval/engine/execute.h"
#include "common/json.h"
#include "common/text.h"
#include "eval/engine/pipeline.h"
#include "eval/engine/replies.h"
#include "eval/metrics/verdict.h"

enum { DEADLINE_S = 24 * 3600, QUERIES_IN_FLIGHT = 8 };

typedef enum { SIDE_GOLD, SIDE_PREDICTION } row_side;

typedef struct {
    row_side side;
    const row_list *submitted;
    json_t *finished_runs;
} execution;

void scoring_release(scoring *self)
{
    row_list_release(&self->usable);
    skip_list_release(&self->skipped);
}

json_t *submission_new(const workspace *place, const eval_row *row, json_t *request)
{
    field_set_text(request, "db", row->db);
    field_set_integer(request, "row_cap", place->given->row_cap);
    field_set_integer(request, "deadline", DEADLINE_S);
    if (place->given->timeout > 0)
        field_set_number(request, "timeout", place->given->timeout);
    return json_pack("{s:o, s:b}", "request", request, "wait", true);
}

static query_outcome *side_of(eval_row *row, row_side side)
{
    return side == SIDE_GOLD ? &row->gold : &row->prediction;
}

static bool record(void *context, size_t index, const message *reply, failure *why)
{
    (void)why;
    execution *self = context;
    reply_record_result(reply, side_of(self->submitted->items[index], self->side));
    json_t *id = field(field(reply->head, "run"), "id");
    if (id)
        json_array_append_new(self->finished_runs, json_pack("{s:O}", "run", id));
    return true;
}

static bool execute_side(workspace *place, const row_list *rows, row_side side, failure *why)
{
    json_auto_t *submissions = json_array();
    AUTO_ROWS row_list submitted = {0};
    for (size_t index = 0; index < rows->count; index++) {
        eval_row *row = rows->items[index];
        query_outcome *outcome = side_of(row, side);
        outcome_reset(outcome);
        if (!*outcome->sql) {
            outcome->error = NEW(failure);
            fail(outcome->error, KIND_INVALID_PLAN, "no query");
            continue;
        }
        json_t *request = outcome->plan ? json_pack("{s:O}", "plan", outcome->plan)
                                        : json_pack("{s:s}", "sql", outcome->sql);
        json_array_append_new(submissions, submission_new(place, row, request));
        row_list_add(&submitted, row);
    }

    json_auto_t *finished_runs = json_array();
    execution state = {side, &submitted, finished_runs};
    const char *label = side == SIDE_GOLD ? "gold" : "prediction";
    pipeline queries = {label, "submit", submissions, QUERIES_IN_FLIGHT, record, &state, NULL};
    /* These runs are the evaluator's working, and would bury the user's own. */
    pipeline deletions = {NULL, "delete", finished_runs, QUERIES_IN_FLIGHT, NULL, NULL, NULL};
    return pipeline_run(&queries, place->broker, why) &&
           (place->own_system || pipeline_run(&deletions, place->broker, why));
}

static bool find_databases(workspace *place, const row_list *candidates, size_t limit,
                           row_list *found, skip_list *skipped, failure *why)
{
    for (size_t index = 0; index < candidates->count && found->count < limit; index++) {
        eval_row *row = candidates->items[index];
        const char *absence;
        if (!workspace_prepare(place, row->db, &absence, why))
            return false;
        if (absence)
            skip_list_add(skipped, row, SKIP_MISSING_DATABASE, absence);
        else
            row_list_add(found, row);
    }
    return true;
}

bool execute_gold(workspace *place, const row_list *candidates, size_t limit, scoring *out,
                  failure *why)
{
    AUTO_ROWS row_list rows = {0};
    if (!find_databases(place, candidates, limit, &rows, &out->skipped, why) ||
        !execute_side(place, &rows, SIDE_GOLD, why))
        return false;
    for (size_t index = 0; index < rows.count; index++) {
        eval_row *row = rows.items[index];
        if (row->gold.error)
            skip_list_add(&out->skipped, row, SKIP_GOLD_FAILED, row->gold.error->message);
        else if (row->gold.truncated)
            skip_list_add(&out->skipped, row, SKIP_GOLD_TRUNCATED,
                          "its result was cut, so nothing can equal it");
        else
            row_list_add(&out->usable, row);
    }
    if (out->usable.count > 0)
        return true;
    const char *cause = out->skipped.count > 0 ? out->skipped.items[0].message : NULL;
    return fail(why, KIND_INVALID_REQUEST, "no question can be scored%s%s", cause ? ": " : "",
                cause ? cause : "");
}

void judge_rows(const workspace *place, const row_list *rows)
{
    for (size_t index = 0; index < rows->count; index++)
        verdict_give(rows->items[index], workspace_catalog(place, rows->items[index]->db));
}

bool execute_and_judge(const arguments *given, const eval_dataset *dataset, const row_list *rows,
                       scoring *out, failure *why)
{
    workspace_needs needs = NEEDS_SQL;
    for (size_t index = 0; index < rows->count; index++)
        if (rows->items[index]->prediction.plan)
            needs = NEEDS_PYTHON;
    AUTO_WORKSPACE workspace place = {0};
    if (!workspace_open(&place, given, dataset, needs, why) ||
        !execute_gold(&place, rows, SIZE_MAX, out, why) ||
        !execute_side(&place, &out->usable, SIDE_PREDICTION, why))
        return false;
    judge_rows(&place, &out->usable);
    return true;
}
