/* Replies that carry a run. */
#include "broker/runs/bookmarks.h"
#include "broker/runs/logic/view.h"
#include "broker/runs/state.h"

static void explain_wait(json_t *view, const active_run *active)
{
    const char *missing = active_missing_role(active);
    if (missing)
        field_set_text(view, "waiting", short_format("no %s worker is connected", missing).text);
    else if (active_held_reason(active))
        field_set_text(view, "waiting", active_held_reason(active));
    else if (active_awaits_source(active))
        field_set_text(view, "waiting", "the schema is being read under your grants");
    else if (active_waits_for_provider(active))
        field_set_text(view, "waiting", "the model's provider is limiting calls");
}

message *run_message(const runs *self, const char *type, const call *asked, const run *shown)
{
    json_t *view = run_view(shown, &self->on.env->config);
    if (!shown->finished)
        explain_wait(view, active_find(self, shown->id));
    /* Clients take an answer to have rows, and a progress message has no part for them. */
    if (text_equal(type, "progress"))
        field_set(view, "answer", NULL);
    /* A trace may have prompts, and those have the conversation before the run. */
    bool for_visitor = is_visitor_of(self, &asked->who, shown);
    if (for_visitor)
        json_object_set_new(view, "trace", json_array());
    else
        bookmark_describe(self, shown->id, view);
    if (call_flag(asked, "sign"))
        links_sign_for_caller(self, shown, &asked->who, for_visitor, view);
    message *made = message_new(type);
    field_set(made->head, "id", call_field(asked, "id"));
    json_object_set_new(made->head, "run", view);
    return made;
}

void reply_with_run(runs *self, call *asked, const run *shown)
{
    message *answer = run_message(self, "reply", asked, shown);
    const step_output *rows = run_answer(shown);
    if (rows)
        reply_with_rows(self, asked, &answer, shown, rows);
    else
        reply_with(asked, &answer);
}
