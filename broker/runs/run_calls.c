/* Calls about one run. Each finds it first, and goes on in the function above its handler. */
#include "broker/runs/logic/advance.h"
#include "broker/runs/logic/outcome.h"
#include "broker/runs/logic/record.h"
#include "broker/runs/logic/view.h"
#include "broker/runs/state.h"

static void with_run(runs *self, call *asked, void (*found)(runs *, const run *, void *))
{
    if (check_range(asked))
        run_find(self, &asked->who, call_text(asked, "run"), receiver_for_call(asked, found));
}

static void with_run_to_read(runs *self, call *asked, void (*found)(runs *, const run *, void *))
{
    if (check_range(asked))
        run_find_to_read(self, &asked->who, call_text(asked, "run"),
                         receiver_for_call(asked, found));
}

static void acknowledge(runs *self, const run *admitted, void *asked)
{
    if (call_flag(asked, "wait"))
        reply_when_finished(self, asked, admitted);
    else
        reply_with_run(self, asked, admitted);
}

void on_submit(runs *self, call *asked)
{
    if (!check_range(asked))
        return;
    run_request request;
    json_auto_t *warnings = json_array();
    failure why;
    if (!request_decode(call_field(asked, "request"), &request, warnings, &why)) {
        refuse_with(asked, &why);
        return;
    }
    json_object_del(asked->body->head, "request"); /* the call may wait as long as its run */
    admit(self, &asked->who, &request, warnings, receiver_for_call(asked, acknowledge));
}

/* The line of its query has told that the asker saw the rows. */
static void audit_reading(const runs *self, const run *found, const call *asked)
{
    bool takes_rows = field_integer(asked->body->head, "limit", 1) > 0;
    if (takes_rows && (call_flag(asked, "download") || !text_equal(asked->who.user, found->user)))
        run_audit_download(self, found, asked->who.user, asked, NULL);
}

static void await(runs *self, const run *found, void *asked)
{
    audit_reading(self, found, asked);
    reply_when_finished(self, asked, found);
}

void on_wait(runs *self, call *asked)
{
    with_run_to_read(self, asked, await);
}

static void show(runs *self, const run *found, void *asked)
{
    if (run_answer(found) || call_field(asked, "step"))
        audit_reading(self, found, asked);
    const char *block_id = call_text(asked, "step");
    if (!block_id) {
        reply_with_run(self, asked, found);
        return;
    }
    AUTO_MESSAGE message *answer = run_message(self, "reply", asked, found);
    failure why;
    const step_output *rows = run_show_block(found, block_id, field(answer->head, "run"), &why);
    if (rows)
        reply_with_rows(self, asked, &answer, found, rows);
    else
        refuse_with(asked, &why);
}

void on_get(runs *self, call *asked)
{
    with_run_to_read(self, asked, show);
}

static void send_next_group(runs *self, const run *found, void *asked)
{
    reply_with_next_group(self, asked, found, NULL);
}

void on_rows(runs *self, call *asked)
{
    with_run_to_read(self, asked, send_next_group);
}

static void cancel(runs *self, const run *found, void *context)
{
    call *asked = context;
    if (!found->finished)
        cancel_for(active_find(self, found->id), &asked->who);
    if (run_answer(found))
        audit_reading(self, found, asked);
    reply_with_run(self, asked, found);
}

void on_cancel(runs *self, call *asked)
{
    if (call_field(asked, "filter"))
        on_cancel_matching(self, asked);
    else
        with_run(self, asked, cancel);
}

static void erase(runs *self, const run *found, void *asked)
{
    run_delete(self, found);
    reply(asked, NULL);
}

void on_delete(runs *self, call *asked)
{
    if (call_field(asked, "filter"))
        on_delete_matching(self, asked);
    else
        with_run(self, asked, erase);
}

/* `listed` is the run's list of artifacts, and `index` may lie past it. */
static void reply_with_artifact(runs *self, call *asked, const run *found, const json_t *listed,
                                size_t index, const char *user)
{
    static const char *const shown[] = {"name", "media_type", NULL};
    const step_artifact *artifact = run_artifact_at(found, index);
    if (!artifact) {
        refuse(asked, KIND_NOT_FOUND, "run %s has no artifact named %.200s", found->id,
               field_text_or(asked->body->head, "name", "so"));
        return;
    }
    run_audit_download(self, found, user, asked, artifact->name);
    message *answer = message_new("reply");
    fields_copy(answer->head, json_array_get(listed, index), shown);
    reply_with_part(self, asked, &answer, found, &artifact->part);
}

static void send_artifact(runs *self, const run *found, void *asked)
{
    json_auto_t *listed = run_artifacts(found);
    size_t index = 0;
    while (index < json_array_size(listed) &&
           !json_equal(field(json_array_get(listed, index), "name"), call_field(asked, "name")))
        index++;
    reply_with_artifact(self, asked, found, listed, index, ((call *)asked)->who.user);
}

void on_artifact(runs *self, call *asked)
{
    with_run_to_read(self, asked, send_artifact);
}

static void send_linked(runs *self, const run *found, void *asked)
{
    failure why;
    if (!link_stands(self, call_text(asked, "token"), found, &why)) {
        refuse_with(asked, &why);
        return;
    }
    long number = link_number(call_text(asked, "token"));
    short_text user = link_user(call_text(asked, "token"), found);
    if (number == LINK_TO_ANSWER) {
        if (!call_field(asked, "result"))
            run_audit_download(self, found, user.text, asked, NULL);
        if (call_field(asked, "result") && run_answer(found))
            reply_with_next_group(self, asked, found, run_answer(found));
        else
            reply_with_run(self, asked, found);
        return;
    }
    json_auto_t *listed = run_artifacts(found);
    reply_with_artifact(self, asked, found, listed, (size_t)number, user.text);
}

void on_redeem(runs *self, call *asked)
{
    const char *token = call_text(asked, "token");
    failure why;
    if (!link_check(self, token, &why)) {
        refuse_with(asked, &why);
        return;
    }
    json_object_del(asked->body->head, "sign"); /* a link must not renew itself */
    if (check_range(asked))
        run_find(self, NULL, link_run(token).text, receiver_for_call(asked, send_linked));
}

static void retry(runs *self, const run *found, void *asked)
{
    const broker_env *env = self->on.env;
    if (active_find(self, found->id) || !text_equal(run_error_kind(found), KIND_WORKER_LOST)) {
        refuse(asked, KIND_INVALID_REQUEST, "run %s is not a dead letter", found->id);
        return;
    }
    AUTO_BYTES bytes *record = run_to_record(found);
    run *reopened = run_from_record(record, &env->config);
    run_reopen(reopened);
    run_set_deadline(reopened, &env->config, env->now);
    run_entry entry = run_entry_of(reopened);
    store_do(self->on.store, CHANNEL_RECORDS, OP_UNINDEX, "dead", run_entry_member(&entry).text);
    run_index_by_state(self, found, OP_UNINDEX);
    run_index_add(self, reopened);
    reply_with_run(self, asked, active_resume(self, reopened)->run);
}

void on_dead_retry(runs *self, call *asked)
{
    with_run(self, asked, retry);
}
