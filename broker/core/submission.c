/* What a submission may name beyond its run: a saved question to take its plan from, and a webhook
 * to tell of its end. */
#include "broker/core/state.h"
#include "common/json.h"

static bool take_from_saved(broker *self, const identity *who, json_t *request, failure *why)
{
    static const char *const settled[] = {"db", "db_id", "question", "sql", "plan", NULL};
    for (const char *const *name = settled; *name; name++)
        if (field(request, *name))
            return fail(why, KIND_INVALID_REQUEST, "a request with \"saved\" takes no \"%s\"",
                        *name);
    const saved_question *question =
        saved_find(self->shelf, who, field_text(request, "saved"), why);
    return question &&
           saved_fill_request(self->shelf, question, saved_timezone(self->shelf, question),
                              self->env.now, request, why);
}

static bool prepare(broker *self, const identity *who, json_t *request, failure *why)
{
    /* Only the broker says what a run was made from. */
    json_object_del(request, "saved_description");
    json_object_del(request, "saved_schedule");
    const char *webhook = field_text(request, "webhook");
    if (webhook && (!destination_check(&self->env.config, BY_WEBHOOK, webhook, NULL, why) ||
                    !deliveries_have_room(self->deliveries, who->tenant, why)))
        return false;
    return !field(request, "saved") || take_from_saved(self, who, request, why);
}

void on_any_submit(broker *self, call *asked)
{
    failure why;
    if (prepare(self, &asked->who, call_field(asked, "request"), &why))
        on_submit(self->runs, asked);
    else
        refuse_with(asked, &why);
}

void on_run_ended(void *context, const run *ended)
{
    broker *self = context;
    if (ended->request.webhook)
        delivery_add(self->deliveries, ended, BY_WEBHOOK, ended->request.webhook);
    schedules_on_run_ended(self->schedules, ended);
}
