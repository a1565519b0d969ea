/* Takes in the row groups that an executor sends ahead of a query's result. A group is confirmed
 * once it is stored, which is what holds a fast source back. */
#include "broker/runs/state.h"

static void confirm(upload *stored, call *asked)
{
    if (upload_is_sound(stored)) {
        message *answer = message_new("reply");
        reply_at_once(asked, &answer);
    } else {
        refuse(asked, KIND_CANCELLED, "the result could not be stored");
    }
}

/* NULL unless the call's lease is that of a query which was told to send groups. */
static step_task *sender_of(const runs *self, const call *asked)
{
    const lease *held = dispatcher_lease_of(self->on.workers, &asked->from, asked->body);
    if (!held || !held->task || held->task->handlers->finished != step_task_finished)
        return NULL;
    step_task *sending = (step_task *)held->task;
    const step *doing = step_of(sending);
    bool may_send =
        doing->kind == STEP_QUERY && !run_block_of(sending->active->run, doing)->is_read;
    return may_send ? sending : NULL;
}

static bool check_group(const runs *self, const step_task *sending, const call *asked, failure *why)
{
    int64_t size = (int64_t)bytes_size(message_part(asked->body, 0));
    int64_t rows = field_integer(asked->body->head, "row_count", 0);
    if (size == 0 || rows <= 0 || rows > size)
        return fail(why, KIND_EXECUTION_FAILED, "an executor sent a malformed row group");
    if (!self->on.env->config.has_result_store && store_is_full(self->on.store))
        return fail(why, KIND_OVERLOADED, "the result could not be stored: %s",
                    store_shortage(self->on.store));
    return run_may_keep(sending->active, size, why);
}

static void add_group(upload *self, const run *owner, const call *asked)
{
    bytes *group = message_part(asked->body, 0);
    upload_add_piece(self, &self->grouped, group);
    json_array_append(self->group_rows, call_field(asked, "row_count"));
    if (owner->request.question && self->grouped.size <= REVIEWED_MAX_BYTES)
        *LIST_ADD(&self->groups) = bytes_retain(group);
    else
        upload_drop_groups(self);
}

void on_rows_put(runs *self, call *asked)
{
    step_task *sending = sender_of(self, asked);
    if (!sending) {
        refuse(asked, KIND_CANCELLED, "the rows of this lease are not wanted");
        return;
    }
    upload *begun = upload_find(sending, sending->task.lease->id);
    int64_t expected = begun ? begun->grouped.pieces : 0;
    int64_t index = field_integer(asked->body->head, "index", 0);
    failure why;
    if (index > expected || index < 0) {
        dispatcher_restart(self->on.workers, &sending->task);
        refuse(asked, KIND_CANCELLED, "earlier rows are missing, so the query begins again");
    } else if (index < expected) {
        upload_then(begun, confirm, asked);
    } else if (!check_group(self, sending, asked, &why)) {
        step_task_fail(sending, &why);
        refuse_with(asked, &why);
    } else {
        begun = begun ? begun : upload_new(sending, sending->task.lease->id);
        add_group(begun, sending->active->run, asked);
        upload_then(begun, confirm, asked);
    }
}
