#include "planner/tasks/repair.h"
#include "common/json.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include "planner/privacy.h"
#include "planner/reply/find_query.h"
#include "proto/plan.h"
#include <assert.h>

enum { REPLY_MAX_BYTES = 3000, STDOUT_MAX_BYTES = 1000, DOUBT_MAX_BYTES = 1000 };

bool repair_needs_wider_schema(const repair_brief *repair)
{
    const failure *error = repair ? repair->error : NULL;
    if (!error)
        return false;
    /* An older executor gives no cause. */
    if (error->cause == CAUSE_NONE)
        return failure_is(error, KIND_INVALID_SQL) || failure_is(error, KIND_EXECUTION_FAILED);
    return error->cause == CAUSE_UNKNOWN_TABLE || error->cause == CAUSE_UNKNOWN_COLUMN;
}

void repair_doubt_dropped_python(const job *asker, step_result *planned)
{
    const repair_brief *repair = asker->input.repair;
    AUTO_FREE char *refused = repair && repair->reply ? find_python(repair->reply) : NULL;
    if (refused && !plan_has_python(planned->plan))
        doubt_list_add(&planned->doubts, &doubt_of_dropped_python);
}

void repair_append_attempt(buffer *out, const job *asker, python_form form)
{
    const task_input *input = &asker->input;
    assert(input->repair);
    if (input->failed_plan)
        plan_append_for_model(out, input->failed_plan, asker->language, form);
    else
        excerpt_append(out, skip_space(or_empty(input->repair->reply)), REPLY_MAX_BYTES);
}

static void append_error(buffer *out, const job *asker, const char *cards)
{
    const repair_brief *repair = asker->input.repair;
    /* A critique is the model's own text, and until a plan executes no row has been read. */
    if (repair->cause == REPAIR_CRITIQUE || repair->stage != FAILED_IN_EXECUTION) {
        buffer_append_text(out, repair->error->message);
        return;
    }
    AUTO_BUFFER buffer known = {0};
    buffer_append_text(&known, cards);
    plan_append_code(&known, asker->input.failed_plan);
    privacy_append_error(out, asker->privacy, repair->error, asker->language, buffer_text(&known));
}

static void add_doubts(json_t *values, const job *asker)
{
    const doubt_list *doubts = &asker->input.repair->doubts;
    AUTO_BUFFER buffer lines = {0};
    for (const doubt *each = doubts->items; each < doubts->items + doubts->count; each++) {
        buffer_append_text(&lines, "- ");
        excerpt_append_line(&lines, or_empty(each->message), DOUBT_MAX_BYTES);
        if (each->evidence && asker->privacy >= PRIVACY_LEVEL_SAMPLES) {
            buffer_append_char(&lines, ' ');
            excerpt_append_line(&lines, each->evidence, DOUBT_MAX_BYTES);
        }
        buffer_append_char(&lines, '\n');
    }
    field_set_text(values, "doubts", buffer_text(&lines));
}

void repair_add_problem(json_t *values, const job *asker, const char *cards)
{
    const repair_brief *repair = asker->input.repair;
    assert(repair);
    if (repair->cause == REPAIR_DOUBT) {
        add_doubts(values, asker);
        return;
    }
    if (repair->cause == REPAIR_EMPTY) {
        field_set_flag(values, "empty", true);
        return;
    }
    AUTO_BUFFER buffer problem = {0};
    if (repair->error)
        append_error(&problem, asker, cards);
    field_set_text(values, repair->cause == REPAIR_CRITIQUE ? "critique" : "error",
                   buffer_text(&problem));
    if (!plan_lone_query(asker->input.failed_plan))
        field_set_text(values, "step", repair->block);

    AUTO_BUFFER buffer printed = {0};
    if (asker->privacy == PRIVACY_LEVEL_RESULTS)
        excerpt_append(&printed, or_empty(repair->printed), STDOUT_MAX_BYTES);
    field_set_text(values, "stdout", buffer_text(&printed));
}
