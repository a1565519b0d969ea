/* What a worker is told about each kind of work item. */
#include "broker/core/sources.h"
#include "broker/core/tasks.h"
#include "broker/run/outcome.h"
#include "proto/plan.h"
#include <math.h>

static const candidate *candidate_of(const assignment *self)
{
    return &self->run->run->candidates[self->candidate];
}

bool assignment_feeds_python(const assignment *self)
{
    return self->item >= WORK_STEPS && self->task.role == ROLE_EXECUTOR &&
           plan_block_is_read(candidate_of(self)->plan, self->item - WORK_STEPS);
}

static void describe_question(json_t *head, const run *owner)
{
    static const char *const asked[] = {"question", "evidence", "options", NULL};
    fields_copy(head, owner->request, asked);
    field_set_text(head, "mode", field_text_or(owner->request, "mode", "fast"));
}

static void describe_planning(broker *self, json_t *head, const assignment *sent)
{
    const run *owner = sent->run->run;
    const json_t *repair = candidate_of(sent)->repair;
    describe_question(head, owner);
    json_object_set_new(head, "siblings", source_siblings(self, sent->run->source));
    field_set_integer(head, "candidate", repair ? 0 : (int64_t)sent->candidate);
    field_set_integer(head, "candidates", repair ? 1 : owner->limits.candidates);
    field_set(head, "history", owner->history);
    field_set(head, "repair", candidate_of(sent)->repair);
    json_object_set_new(head, "limits",
                        json_pack("{sIsI}", "sql_blocks", (json_int_t)self->config.max_sql_blocks,
                                  "python_blocks", (json_int_t)self->config.max_python_blocks));
}

static void describe_answer(message *body, const assignment *sent)
{
    describe_question(body->head, sent->run->run);
    field_set(body->head, "plan", candidate_of(sent)->plan);
    message_add_part(
        body, active_held(sent->run, field_text(candidate_answer(candidate_of(sent)), "blob")));
}

static json_t *blocks_to_check(const json_t *plan, bool queries)
{
    static const char *const checked[] = {"id", "sql", "code", NULL};
    json_t *blocks = json_array();
    for (size_t i = 0; i < plan_block_count(plan); i++) {
        if (block_is_query(plan_block(plan, i)) != queries)
            continue;
        json_t *block = json_object();
        fields_copy(block, plan_block(plan, i), checked);
        json_array_append_new(blocks, block);
    }
    return blocks;
}

static void describe_python(message *body, const assignment *sent, size_t index)
{
    const candidate *owner = candidate_of(sent);
    const json_t *block = plan_block(owner->plan, index);
    json_auto_t *none = json_array();
    field_set(body->head, "code", field(block, "code"));
    field_set(body->head, "inputs", block_inputs(block) ? field(block, "inputs") : none);
    field_set(body->head, "outputs", field(block, "outputs") ? field(block, "outputs") : none);
    size_t position;
    json_t *name;
    json_array_foreach (block_inputs(block), position, name) {
        const json_t *header = candidate_input(owner, index, json_string_value(name));
        message_add_part(body, active_held(sent->run, field_text(header, "blob")));
    }
}

static void describe_step(const broker *self, message *body, const assignment *sent)
{
    const run *owner = sent->run->run;
    const json_t *plan = candidate_of(sent)->plan;
    size_t index = sent->item - WORK_STEPS;
    bool last = index + 1 == plan_block_count(plan);
    double row_cap = (double)owner->limits.row_cap;
    double timeout_ms = (double)owner->limits.timeout / MS;
    if (plan_block_is_read(plan, index))
        row_cap = fmax(row_cap, (double)self->config.input_row_cap);

    if (sent->task.role == ROLE_EXECUTOR) {
        const json_t *ceilings = field(sent->run->source, "options");
        row_cap = fmin(row_cap, field_number(ceilings, "max_rows", INFINITY));
        timeout_ms = fmin(timeout_ms, field_number(ceilings, "max_timeout", INFINITY) * 1000);
        field_set(body->head, "sql", field(plan_block(plan, index), "sql"));
    } else {
        describe_python(body, sent, index);
        field_set_flag(body->head, "last", last);
    }
    field_set_integer(body->head, "row_cap", (int64_t)row_cap);
    field_set_integer(body->head, "timeout_ms", (int64_t)fmax(ceil(timeout_ms), 1));
    field_set_flag(body->head, "format", last);
    field_set_flag(body->head, "digest", last && owner->limits.candidates > 1);
}

message *task_message(broker *self, const assignment *sent)
{
    const run *owner = sent->run->run;
    message *body = message_new("task");
    field_set_text(body->head, "kind", assignment_kind(sent));
    field_set_text(body->head, "run", owner->id);
    field_set_integer(body->head, "attempt", assignment_work(sent)->losses + 1);
    if (sent->task.role != ROLE_SANDBOX)
        json_object_set_new(body->head, "source",
                            source_for_worker(sent->run->source, sent->task.role));
    if (sent->task.role == ROLE_EXECUTOR)
        field_set_flag(body->head, "by_model", run_question(owner) != NULL);

    if (sent->item == WORK_PLAN)
        describe_planning(self, body->head, sent);
    else if (sent->item == WORK_CHECK)
        json_object_set_new(body->head, "queries", blocks_to_check(candidate_of(sent)->plan, true));
    else if (sent->item == WORK_COMPILE)
        json_object_set_new(body->head, "blocks", blocks_to_check(candidate_of(sent)->plan, false));
    else if (sent->item < WORK_STEPS)
        describe_answer(body, sent);
    else
        describe_step(self, body, sent);
    return body;
}
