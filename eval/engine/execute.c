#include "eval/engine/execute.h"
#include "common/json.h"
#include "common/text.h"
#include "eval/engine/outcome.h"
#include "eval/engine/pipeline.h"
#include "eval/metrics/verdict.h"

/* The broker's default ceiling. BIRD's rule needs whole results. */
enum { DEFAULT_ROW_CAP = 1000000, DEADLINE_S = 24 * 3600, QUERIES_IN_FLIGHT = 8 };

typedef struct {
    json_t *outcomes;
    json_t *finished_runs;
} execution;

json_t *submission_new(const workspace *place, const json_t *row, json_t *request)
{
    const json_t *flags = place->given->flags;
    field_set(request, "db", field(row, "db"));
    field_set_integer(request, "row_cap", field_integer(flags, "row_cap", DEFAULT_ROW_CAP));
    field_set_integer(request, "deadline", DEADLINE_S);
    fields_copy(request, flags, NAMES("timeout"));
    return json_pack("{s:o, s:b}", "request", request, "wait", true);
}

static bool record(void *context, size_t index, const message *reply, failure *why)
{
    (void)why;
    execution *self = context;
    outcome_record(json_array_get(self->outcomes, index), reply);
    json_t *id = field(field(reply->head, "run"), "id");
    if (id)
        json_array_append_new(self->finished_runs, json_pack("{s:O}", "run", id));
    return true;
}

bool execute_side(workspace *place, const json_t *rows, const char *side, failure *why)
{
    json_auto_t *submissions = json_array();
    json_auto_t *outcomes = json_array();
    for (size_t index = 0; index < json_array_size(rows); index++) {
        json_t *row = json_array_get(rows, index);
        json_t *outcome = outcome_query(field(row, side));
        json_object_set_new(row, side, outcome);
        if (!*field_text_or(outcome, "sql", "")) {
            json_object_set_new(outcome, "error", notice_new(KIND_INVALID_PLAN, "no query"));
            continue;
        }
        const char *form = field(outcome, "plan") ? "plan" : "sql";
        json_t *request = json_pack("{s:O}", form, field(outcome, form));
        json_array_append_new(submissions, submission_new(place, row, request));
        json_array_append(outcomes, outcome);
    }

    json_auto_t *finished_runs = json_array();
    execution state = {outcomes, finished_runs};
    pipeline queries = {side, "submit", submissions, QUERIES_IN_FLIGHT, record, &state, NULL};
    /* These runs are the evaluator's working, and would bury the user's own. */
    pipeline deletions = {NULL, "delete", finished_runs, QUERIES_IN_FLIGHT, NULL, NULL, NULL};
    return pipeline_run(&queries, place->broker, why) &&
           (place->own_system || pipeline_run(&deletions, place->broker, why));
}

static void skip(json_t *skipped, const json_t *row, const char *reason, const char *explanation)
{
    json_t *entry = json_object();
    fields_copy(entry, row, NAMES("key", "id", "db", "question"));
    field_set_text(entry, "reason", reason);
    field_set_text(entry, "message", explanation);
    json_array_append_new(skipped, entry);
}

static json_t *rows_with_database(workspace *place, const json_t *candidates, size_t limit,
                                  json_t *skipped, failure *why)
{
    json_auto_t *rows = json_array();
    for (size_t index = 0; index < json_array_size(candidates); index++) {
        if (json_array_size(rows) == limit)
            break;
        json_t *row = json_array_get(candidates, index);
        const char *absence;
        if (!workspace_prepare(place, field_text(row, "db"), &absence, why))
            return NULL;
        if (absence)
            skip(skipped, row, "missing_database", absence);
        else
            json_array_append(rows, row);
    }
    return json_incref(rows);
}

json_t *execute_gold(workspace *place, const json_t *candidates, size_t limit, json_t *skipped,
                     failure *why)
{
    json_auto_t *rows = rows_with_database(place, candidates, limit, skipped, why);
    if (!rows || !execute_side(place, rows, "gold", why))
        return NULL;
    json_auto_t *usable = json_array();
    for (size_t index = 0; index < json_array_size(rows); index++) {
        json_t *row = json_array_get(rows, index);
        const json_t *gold = field(row, "gold");
        if (field(gold, "error"))
            skip(skipped, row, "gold_failed", field_text(field(gold, "error"), "message"));
        else if (!outcome_digest(gold))
            skip(skipped, row, "gold_truncated", "its result was cut, so nothing can equal it");
        else
            json_array_append(usable, row);
    }
    if (json_array_size(usable) == 0) {
        const json_t *first = json_array_get(skipped, 0);
        fail(why, KIND_INVALID_REQUEST, "no question can be scored%s%s", first ? ": " : "",
             field_text_or(first, "message", ""));
        return NULL;
    }
    return json_incref(usable);
}

void judge_rows(const workspace *place, const json_t *rows)
{
    for (size_t index = 0; index < json_array_size(rows); index++) {
        json_t *row = json_array_get(rows, index);
        verdict_give(row, workspace_catalog(place, field_text(row, "db")));
    }
}

json_t *execute_and_judge(const arguments *given, const json_t *dataset, const json_t *rows,
                          json_t *skipped, failure *why)
{
    workspace_needs needs = NEEDS_SQL;
    for (size_t index = 0; index < json_array_size(rows); index++)
        if (field(field(json_array_get(rows, index), "prediction"), "plan"))
            needs = NEEDS_PYTHON;
    AUTO_WORKSPACE workspace place = {0};
    if (!workspace_open(&place, given, dataset, needs, why))
        return NULL;
    json_auto_t *usable = execute_gold(&place, rows, SIZE_MAX, skipped, why);
    if (!usable || !execute_side(&place, usable, "prediction", why))
        return NULL;
    judge_rows(&place, usable);
    return json_incref(usable);
}
