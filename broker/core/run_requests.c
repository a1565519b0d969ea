/* Requests about one run. */
#include "broker/core/active.h"
#include "broker/core/cache.h"
#include "broker/core/handlers.h"
#include "broker/run/outcome.h"
#include "broker/run/record.h"
#include "broker/run/view.h"

bool may_see(const request *asked, const run *shown)
{
    if (asked->owner && !request_field(asked, "tenant"))
        return true;
    return text_equal(asked->tenant, shown->tenant) &&
           (asked->admin || text_equal(asked->user, shown->user));
}

/* A run that is another's looks like one that does not exist. */
static void pass_on(broker *self, request *asked, run *found)
{
    bool has_token = message_is(asked->body, "redeem");
    if (found && run_is_kept(self, found) && (has_token || may_see(asked, found)))
        asked->with_run(self, asked, found);
    else
        refuse(self, asked, KIND_NOT_FOUND,
               "there is no such run; it may have expired or been deleted");
}

static void on_record(broker *self, const continuation *then, findings found)
{
    run *stored = run_from_record(found.values[0]);
    active_run *active = stored ? active_find(self, stored->id) : NULL;
    /* An unfinished run that is not in memory has just been deleted. */
    run *current = stored && stored->finished ? stored : NULL;
    pass_on(self, then->request, active ? active->run : current);
    run_destroy(&stored);
}

static void find_by_id(broker *self, request *asked, const char *id)
{
    active_run *active = active_find(self, id);
    if (active || strlen(id) != RUN_ID_SIZE) {
        pass_on(self, asked, active ? active->run : NULL);
        return;
    }
    store_do(self, CHANNEL_RECORDS, OP_GET, run_key(id).text, "record");
    store_then(self, CHANNEL_RECORDS, (continuation){.handler = on_record, .request = asked});
}

static void on_newest(broker *self, const continuation *then, findings found)
{
    run_entry entry;
    if (found.count &&
        run_entry_parse(bytes_data(found.values[0]), bytes_size(found.values[0]), &entry))
        find_by_id(self, then->request, entry.id);
    else
        refuse(self, then->request, KIND_NOT_FOUND, "there is no last run: %s has none",
               then->request->user);
}

void with_run(broker *self, request *asked, const char *id, run_handler *handler)
{
    asked->with_run = handler;
    if (!id) {
        refuse(self, asked, KIND_INVALID_REQUEST, "\"run\" must be a run's id, or last");
    } else if (text_equal(id, "last")) {
        short_text key = short_format("runs/%s/%s", asked->tenant, asked->user);
        store_range(self, CHANNEL_RECORDS, OP_RANGE_BACK, key.text, NULL, 1);
        store_then(self, CHANNEL_RECORDS, (continuation){.handler = on_newest, .request = asked});
    } else {
        find_by_id(self, asked, id);
    }
}

static void wait_for(broker *self, request *asked, run *found)
{
    if (found->finished)
        reply_with_run(self, asked, found);
    else
        active_add_waiter(self, active_find(self, found->id), asked);
}

void on_wait(broker *self, request *asked)
{
    with_run(self, asked, request_text(asked, "run"), wait_for);
}

static void show(broker *self, request *asked, run *found)
{
    const char *step = request_text(asked, "step");
    if (!step) {
        reply_with_run(self, asked, found);
        return;
    }
    AUTO_MESSAGE message *answer = run_message(self, "reply", asked, found);
    failure why;
    const json_t *header = run_show_step(found, step, field(answer->head, "run"), &why);
    if (header)
        reply_with_result(self, asked, &answer, found, header);
    else
        refuse_with(self, asked, &why);
}

void on_get(broker *self, request *asked)
{
    with_run(self, asked, request_text(asked, "run"), show);
}

static void cancel(broker *self, request *asked, run *found)
{
    if (!found->finished)
        active_stop(self, active_find(self, found->id),
                    notice_new(KIND_CANCELLED, "the run was cancelled by %s", asked->user));
    reply_with_run(self, asked, found);
}

void on_cancel(broker *self, request *asked)
{
    if (request_field(asked, "filter"))
        on_cancel_matching(self, asked);
    else
        with_run(self, asked, request_text(asked, "run"), cancel);
}

static void erase(broker *self, request *asked, run *found)
{
    run_entry entry = run_entry_of(found);
    AUTO_FREE char *tenant = text_copy(found->tenant);
    cache_forget_run(self, found);
    active_run *active = active_find(self, entry.id);
    if (active)
        active_discard(self, active, "the run was deleted");
    run_erase(self, tenant, &entry);
    reply(self, asked, NULL);
}

void on_delete(broker *self, request *asked)
{
    with_run(self, asked, request_text(asked, "run"), erase);
}

static void reply_with_artifact(broker *self, request *asked, const run *found,
                                const json_t *artifact)
{
    static const char *const shown[] = {"name", "media_type", NULL};
    if (!artifact) {
        refuse(self, asked, KIND_NOT_FOUND, "run %s has no artifact named %.200s", found->id,
               field_text_or(asked->body->head, "name", "so"));
        return;
    }
    message *answer = message_new("reply");
    fields_copy(answer->head, artifact, shown);
    reply_with_result(self, asked, &answer, found, artifact);
}

static void send_artifact(broker *self, request *asked, run *found)
{
    json_auto_t *artifacts = run_artifacts(found);
    const json_t *named = NULL;
    size_t index;
    json_t *each;
    json_array_foreach (artifacts, index, each) {
        if (json_equal(field(each, "name"), request_field(asked, "name")))
            named = each;
    }
    reply_with_artifact(self, asked, found, named);
}

void on_artifact(broker *self, request *asked)
{
    with_run(self, asked, request_text(asked, "run"), send_artifact);
}

static void send_redeemed(broker *self, request *asked, run *found)
{
    int64_t number = field_integer(asked->body->head, "number", TOKEN_FOR_ANSWER);
    if (number == TOKEN_FOR_ANSWER) {
        reply_with_run(self, asked, found);
        return;
    }
    json_auto_t *artifacts = run_artifacts(found);
    reply_with_artifact(self, asked, found, json_array_get(artifacts, (size_t)number));
}

void on_redeem(broker *self, request *asked)
{
    char id[RUN_ID_SIZE + 1];
    long number;
    failure why;
    if (!token_open(self, request_text(asked, "token"), id, &number, &why)) {
        refuse_with(self, asked, &why);
        return;
    }
    field_set_integer(asked->body->head, "number", number);
    json_object_del(asked->body->head, "sign"); /* a link must not renew itself */
    with_run(self, asked, id, send_redeemed);
}

static void retry(broker *self, request *asked, run *found)
{
    json_auto_t *error = run_error(found);
    if (active_find(self, found->id) || !text_equal(field_text(error, "kind"), KIND_WORKER_LOST)) {
        refuse(self, asked, KIND_INVALID_REQUEST, "run %s is not a dead letter", found->id);
        return;
    }
    AUTO_BYTES bytes *record = run_to_record(found);
    run *reopened = run_from_record(record);
    run_reopen(reopened);
    run_set_deadline(reopened, &self->config, self->now);
    run_entry entry = run_entry_of(reopened);
    store_do(self, CHANNEL_RECORDS, OP_UNINDEX, "dead", run_entry_member(&entry).text);
    run_index_add(self, reopened);
    reply_with_run(self, asked, active_resume(self, reopened)->run);
}

void on_dead_retry(broker *self, request *asked)
{
    with_run(self, asked, request_text(asked, "run"), retry);
}
