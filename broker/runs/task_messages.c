/* What a worker is told about each kind of step. */
#include "broker/runs/logic/mends.h"
#include "broker/runs/logic/probes.h"
#include "broker/runs/state.h"
#include <math.h>

enum { PROBE_TIMEOUT_MS = 5000, FOLLOW_UP_ROWS = 10 };

static json_t *names_to_json(const text_list *names)
{
    json_t *list = json_array();
    for (size_t i = 0; i < names->count; i++)
        json_array_append_new(list, json_string(names->items[i]));
    return list;
}

static void describe_question(json_t *head, const run_request *request)
{
    field_set_text(head, "question", request->question);
    field_set_text(head, "mode", run_mode_names[request->mode]);
    if (request->evidence)
        field_set_text(head, "evidence", request->evidence);
    if (request->options)
        field_set(head, "options", request->options);
}

static json_t *describe_others(const runs *self, const run *owner)
{
    json_t *others = json_array();
    for (size_t i = 0; i < owner->others.count; i++) {
        const source *seen = run_source_seen(self, owner, owner->others.items[i].id);
        assert(seen);
        json_array_append_new(others, run_source_for_planner(self, owner, seen));
    }
    return others;
}

static void describe_planning(json_t *head, const runs *self, const run *owner, const step *doing)
{
    const broker_config *config = &self->on.env->config;
    const source *subject = source_with_id(self->on.known, run_source_of(owner, doing));
    describe_question(head, &owner->request);
    if (owner->others.count > 0)
        json_object_set_new(head, "others", describe_others(self, owner));
    else
        json_object_set_new(head, "siblings",
                            source_siblings(self->on.known, &owner->asker, subject));
    field_set_integer(head, "candidate", doing->repair ? 0 : doing->candidate);
    field_set_integer(head, "candidates", doing->repair ? 1 : owner->limits.voters);
    field_set(head, "history", owner->history);
    json_object_set_new(head, "findings", candidate_findings(owner, doing->candidate));
    field_set_integer(head, "probes_left", candidate_probe_rounds_left(owner, doing->candidate));
    json_object_set_new(head, "repair",
                        doing->repair ? shape_to_json(&repair_brief_shape, doing->repair)
                                      : json_null());
    json_object_set_new(head, "limits",
                        json_pack("{sIsI}", "sql_blocks", (json_int_t)config->max_sql_blocks,
                                  "python_blocks", (json_int_t)config->max_python_blocks));
}

static json_t *blocks_to_check(const run *owner, const step *check, block_type type)
{
    const run_plan *plan = owner->candidates.items[check->candidate].plan;
    json_t *blocks = json_array();
    for (size_t i = 0; i < plan->blocks.count; i++) {
        const planned_block *block = &plan->blocks.items[i];
        if (block->type == type &&
            text_equal(others_id_for(&owner->others, block), check->source_id))
            json_array_append_new(blocks, json_pack("{ssss*ss*}", "id", block->id, "sql",
                                                    block->sql, "code", block->code));
    }
    return blocks;
}

/* A ceiling of 0 is none. */
static double at_most(double value, double ceiling)
{
    return ceiling > 0 ? fmin(value, ceiling) : value;
}

static void describe_block(json_t *head, const step_task *sent)
{
    const run *owner = sent->active->run;
    const planned_block *block = run_block_of(owner, step_of(sent));
    bool last = run_is_last_block(owner, step_of(sent));
    double row_cap = (double)owner->limits.row_cap;
    double timeout_ms = (double)owner->limits.timeout / MS;
    if (block->is_read)
        row_cap = fmax(row_cap, (double)sent->active->owner->on.env->config.input_row_cap);

    if (block->type == BLOCK_QUERY) {
        row_cap = at_most(row_cap, (double)sent->task.options->max_rows);
        timeout_ms = at_most(timeout_ms, sent->task.options->max_timeout * 1000);
        field_set_text(head, "sql", run_sql_of(owner, step_of(sent)));
        if (owner->limits.doubts)
            field_set_flag(head, "doubts", true);
        /* Whoever sends SQL by itself can read it, and pays nothing for this. */
        if (owner->request.question || owner->history || owner->request.saved)
            field_set_flag(head, "basis", true);
        if (!block->is_read)
            field_set_flag(head, "in_groups", true);
    } else {
        field_set_text(head, "code", block->code);
        json_object_set_new(head, "inputs", names_to_json(&block->inputs));
        json_object_set_new(head, "outputs", names_to_json(&block->outputs));
        field_set_flag(head, "last", last);
        field_set_text(head, "timezone", owner->timezone);
    }
    field_set_integer(head, "row_cap", (int64_t)row_cap);
    field_set_integer(head, "timeout_ms", (int64_t)fmax(ceil(timeout_ms), 1));
    field_set_flag(head, "format", last);
    field_set_flag(head, "digest", last && (owner->limits.voters > 1 || owner->request.schedule));
    if (owner->request.schedule)
        field_set_flag(head, "exact_digest", true);
    if (last && owner->request.question &&
        run_privacy(sent->active->owner, owner) == PRIVACY_LEVEL_RESULTS)
        field_set_integer(head, "preview", FOLLOW_UP_ROWS);
}

static void describe_probe(json_t *head, const step_task *sent)
{
    double timeout_ms = fmin((double)sent->active->run->limits.timeout / MS, PROBE_TIMEOUT_MS);
    timeout_ms = at_most(timeout_ms, sent->task.options->max_timeout * 1000);
    double row_cap = fmin((double)sent->active->run->limits.row_cap, PROBE_ROWS_MAX);
    field_set_text(head, "sql", step_of(sent)->sql);
    field_set_integer(head, "row_cap",
                      (int64_t)at_most(row_cap, (double)sent->task.options->max_rows));
    field_set_integer(head, "timeout_ms", (int64_t)fmax(ceil(timeout_ms), 1));
    field_set_integer(head, "preview", PROBE_ROWS_MAX);
}

static void describe_kind(json_t *head, const step_task *sent)
{
    const run *owner = sent->active->run;
    const step *doing = step_of(sent);
    switch (doing->kind) {
    case STEP_PLAN:
    case STEP_REPAIR:
        describe_planning(head, sent->active->owner, owner, doing);
        break;
    case STEP_CHECK:
        json_object_set_new(head, "queries", blocks_to_check(owner, doing, BLOCK_QUERY));
        break;
    case STEP_COMPILE:
        json_object_set_new(head, "blocks", blocks_to_check(owner, doing, BLOCK_PYTHON));
        break;
    case STEP_QUERY:
    case STEP_PYTHON:
        describe_block(head, sent);
        break;
    case STEP_PROBE:
        describe_probe(head, sent);
        break;
    case STEP_CRITIQUE:
    case STEP_CAPTION:
        describe_question(head, &owner->request);
        json_object_set_new(
            head, "plan", candidate_plan_as_run(owner, &owner->candidates.items[doing->candidate]));
        break;
    }
}

message *step_task_describe(const task *described)
{
    const step_task *sent = (const step_task *)described;
    const run *owner = sent->active->run;
    const step *doing = step_of(sent);
    message *body = message_new("task");
    field_set_text(body->head, "name", step_task_name(sent).text);
    field_set_text(body->head, "run", owner->id);
    field_set_integer(body->head, "attempt", doing->losses + 1);
    if (described->role != ROLE_SANDBOX) {
        const source *subject = run_source_seen(sent->active->owner, owner, described->source_id);
        assert(subject);
        task_add_asker(body->head, &owner->asker, described->role);
        json_object_set_new(body->head, "source",
                            described->role == ROLE_PLANNER
                                ? run_source_for_planner(sent->active->owner, owner, subject)
                                : source_for_worker(subject, described->role));
    }
    if (described->role == ROLE_EXECUTOR)
        field_set_flag(body->head, "by_model", owner->request.question != NULL);
    if (described->role == ROLE_EXECUTOR && run_may_mend(owner, doing))
        field_set_flag(body->head, "mend", true);
    if (described->role == ROLE_EXECUTOR && owner->request.params)
        field_set(body->head, "params", owner->request.params);
    describe_kind(body->head, sent);
    for (size_t i = 0; i < doing->inputs.count; i++)
        message_add_part(
            body, active_held(sent->active, run_input(owner, doing->inputs.items[i])->part.name));
    return body;
}
