/* Replies that carry a run, and the signed tokens in them. */
#include "broker/core/active.h"
#include "broker/core/tasks.h"
#include "broker/run/view.h"

static digest signature_of(broker *self, const char *claim, size_t size)
{
    return digest_hmac(field_text_or(record_find(self, "signing"), "key", ""), claim, size);
}

/* RUN.NUMBER.EXPIRY.SIGNATURE */
static void set_token(broker *self, json_t *object, const char *name, const char *id, long number)
{
    int64_t expiry_s = (self->now + self->config.link_lifetime + SECOND - 1) / SECOND;
    short_text claim = short_format("%s.%ld.%" PRId64 ".", id, number, expiry_s);
    digest signature = signature_of(self, claim.text, strlen(claim.text));
    field_set_text(object, name, short_format("%s%s", claim.text, signature.hex).text);
}

bool token_open(broker *self, const char *token, char id[RUN_ID_SIZE + 1], long *number,
                failure *why)
{
    const char *last_dot = token ? strrchr(token, '.') : NULL;
    digest expected =
        last_dot ? signature_of(self, token, (size_t)(last_dot + 1 - token)) : (digest){0};
    if (!last_dot || !digest_matches(&expected, last_dot + 1))
        return fail(why, KIND_UNAUTHORIZED, "the link's signature is wrong");
    snprintf(id, RUN_ID_SIZE + 1, "%s", token);
    char *rest;
    *number = strtol(token + RUN_ID_SIZE + 1, &rest, 10);
    if (strtoll(rest + 1, NULL, 10) * SECOND < self->now)
        return fail(why, KIND_UNAUTHORIZED,
                    "the link has expired; get the run again for a new one");
    return true;
}

void run_view_sign(broker *self, json_t *view)
{
    const char *id = field_text(view, "id");
    size_t index;
    json_t *artifact;
    json_array_foreach (field(view, "artifacts"), index, artifact)
        set_token(self, artifact, "token", id, (long)index);
    if (field(view, "answer"))
        set_token(self, field(view, "answer"), "export_token", id, TOKEN_FOR_ANSWER);
}

message *run_message(broker *self, const char *type, const request *asked, const run *shown)
{
    json_t *view = run_view(shown, &self->config);
    const active_run *active = shown->finished ? NULL : active_find(self, shown->id);
    const char *missing = active ? tasks_missing_role(self, active) : NULL;
    if (missing)
        field_set_text(view, "waiting", short_format("no %s worker is connected", missing).text);
    else if (active && tasks_wait_for_provider(self, active))
        field_set_text(view, "waiting", "the model's provider is limiting calls");
    /* Clients take an answer to have rows, and a progress message has no part for them. */
    if (text_equal(type, "progress"))
        field_set(view, "answer", NULL);
    if (field_flag(asked->body->head, "sign"))
        run_view_sign(self, view);
    message *made = message_new(type);
    field_set(made->head, "id", request_field(asked, "id"));
    json_object_set_new(made->head, "run", view);
    return made;
}

void reply_with_result(broker *self, request *asked, message **answer, const run *shown,
                       const json_t *header)
{
    const char *name = field_text_or(header, "blob", "");
    const active_run *active = active_find(self, shown->id);
    bytes *held = active ? active_held(active, name) : NULL;
    if (held) {
        message_add_part(*answer, held);
        reply_with(self, asked, answer);
    } else if (field_flag(header, "unstored")) {
        message_destroy(answer);
        refuse(self, asked, KIND_NOT_FOUND,
               "this step's result was a large intermediate one, and those are not kept");
    } else {
        reply_with_blob(self, asked, answer, run_key(shown->id).text, name,
                        (size_t)field_integer(header, "bytes", 0));
    }
}

void reply_with_run(broker *self, request *asked, const run *shown)
{
    message *answer = run_message(self, "reply", asked, shown);
    const json_t *header = run_answer_header(shown);
    if (header)
        reply_with_result(self, asked, &answer, shown, header);
    else
        reply_with(self, asked, &answer);
}
