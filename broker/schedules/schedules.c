/* Calls about schedules. A user has their own. An admin sees, pauses and removes all of the
 * tenant's, but only its maker can set one going, since it runs under the maker's rights. */
#include "broker/schedules/state.h"
#include "proto/pack.h"

enum { SCHEDULES_MAX = 20000, SCHEDULE_MAX_BYTES = 4 << 10, PAGE_MAX = 500 };

schedules *schedules_new(schedules_ground ground)
{
    schedules *self = NEW(schedules);
    *self = (schedules){.on = ground,
                        .all = records_open(ground.kept, "schedule:", &schedule_shape),
                        .counts = json_object(),
                        .earliest_wake = INT64_MAX};
    TAILQ_INIT(&self->sleeping);
    TAILQ_INIT(&self->awake);
    TAILQ_INIT(&self->firings);
    return self;
}

void schedules_destroy(schedules **self)
{
    firings_abandon(*self);
    json_decref((*self)->counts);
    free(*self);
    *self = NULL;
}

static bool check_recipients(const schedules *self, delivery_kind kind, const text_list *all,
                             failure *why)
{
    for (size_t i = 0; i < all->count; i++)
        if (!destination_check(&self->on.env->config, kind, all->items[i], NULL, why))
            return false;
    return true;
}

static bool check_size(const schedules *self, const schedule *made, failure *why)
{
    if (field_integer(self->counts, made->maker.tenant, 0) >= SCHEDULES_MAX)
        return fail(why, KIND_QUOTA_EXCEEDED, "a tenant has at most %d schedules", SCHEDULES_MAX);
    AUTO_BUFFER buffer packed = {0};
    shape_pack(&schedule_given_shape, made, &packed);
    return packed.size <= SCHEDULE_MAX_BYTES ||
           fail(why, KIND_INVALID_REQUEST,
                "a schedule's values and recipients may take at most %d KiB",
                SCHEDULE_MAX_BYTES >> 10);
}

/* Finds now what would otherwise stop it at its first run. */
static bool check_can_run(schedules *self, schedule *tested, const saved_question *question,
                          failure *why)
{
    json_auto_t *request = json_pack("{sO?}", "params", tested->params);
    return schedule_parse(self, tested, why) &&
           source_named(self->on.known, &tested->maker, question->db, why) &&
           saved_fill_request(self->on.questions, question, tested->timezone, self->on.env->now,
                              request, why) &&
           check_recipients(self, BY_EMAIL, &tested->emails, why) &&
           check_recipients(self, BY_WEBHOOK, &tested->webhooks, why);
}

static void accept_question(schedule *self, const saved_question *question)
{
    SET_CHARS(self->question_id, question->id);
    self->question_edits = question->member_edits;
}

static bool prepare(schedules *self, const call *asked, schedule *made, failure *why)
{
    if (!shape_decode(&schedule_given_shape, asked->body->head, made, (shape_rules){0}, why))
        return false;
    identity_copy(&made->maker, &asked->who);
    const saved_question *question = saved_find(self->on.questions, &asked->who, made->saved, why);
    if (!question)
        return false;
    accept_question(made, question);
    const char *usual_zone = saved_timezone(self->on.questions, question);
    if (!made->timezone)
        made->timezone = text_copy(usual_zone ? usual_zone : "UTC");
    return check_can_run(self, made, question, why) && check_size(self, made, why) &&
           rate_take(self->on.payers, &asked->who, why);
}

static void reply_with_schedule(call *asked, const schedule *shown)
{
    reply(asked, json_pack("{so}", "schedule", schedule_view(shown)));
}

static void acknowledge(schedules *self, call *asked, const schedule *added)
{
    json_t *view = schedule_view(added);
    if (added->webhooks.count > 0)
        field_set_text(view, "secret",
                       webhook_secret(self->on.post, asked->who.tenant, asked->who.user));
    reply(asked, json_pack("{so}", "schedule", view));
}

/* A call that is sent again, after a lost reply, finds what it made. */
static digest id_for(schedules *self, const call *asked)
{
    const char *key = call_text(asked, "idempotency_key");
    if (!key)
        return env_draw(self->on.env);
    AUTO_FREE char *text = text_format("%s/%s/%s", asked->who.tenant, asked->who.user, key);
    return digest_of(text, strlen(text));
}

void on_schedule_add(schedules *self, call *asked)
{
    char id[SCHEDULE_ID_SIZE + 1];
    SET_CHARS(id, id_for(self, asked).hex);
    const schedule *earlier = schedule_find(self, asked->who.tenant, id);
    schedule made = {0};
    failure why;
    if (earlier && text_equal(earlier->maker.user, asked->who.user)) {
        acknowledge(self, asked, earlier);
    } else if (earlier) {
        refuse(asked, KIND_INVALID_REQUEST, "give another idempotency key");
    } else if (prepare(self, asked, &made, &why)) {
        SET_CHARS(made.id, id);
        acknowledge(self, asked, schedule_put(self, &made));
    } else {
        refuse_with(asked, &why);
    }
    shape_release(&schedule_shape, &made);
}

static bool is_makers(const identity *who, const schedule *tested)
{
    return text_equal(who->user, tested->maker.user);
}

/* So that a list never shows as active one that cannot run. */
static void stop_if_groundless(schedules *self, schedule *tested)
{
    AUTO_IDENTITY identity present = {0};
    failure why;
    if (tested->state == SCHEDULE_ACTIVE && !schedule_standing(self, tested, &present, &why))
        schedule_set_state(self, tested, SCHEDULE_STOPPED, &why);
}

void schedules_stop_groundless(schedules *self, const char *tenant_name)
{
    AUTO_RECORDS record_list all = records_under(self->all, short_join(tenant_name, ':', "").text);
    for (size_t i = 0; i < all.count; i++)
        stop_if_groundless(self, all.items[i]);
}

void on_schedule_list(schedules *self, call *asked)
{
    const identity *who = &asked->who;
    const char *after = field_text_or(asked->body->head, "cursor", "");
    const char *saved = call_text(asked, "saved");
    AUTO_RECORDS record_list all = records_under(self->all, short_join(who->tenant, ':', "").text);
    json_t *views = json_array();
    const char *last = NULL;
    size_t index = 0;
    for (; index < all.count && json_array_size(views) < PAGE_MAX; index++) {
        schedule *each = all.items[index];
        if (strcmp(each->id, after) <= 0 || !(who->admin || is_makers(who, each)) ||
            (saved && !text_equal(saved, each->saved)))
            continue;
        stop_if_groundless(self, each);
        json_array_append_new(views, schedule_view(each));
        last = each->id;
    }
    reply(asked,
          json_pack("{so ss?}", "schedules", views, "next", index < all.count ? last : NULL));
}

/* NULL unless they have just one of this question. */
static schedule *only_schedule_of(const schedules *self, const identity *who, const char *saved)
{
    AUTO_RECORDS record_list all = records_under(self->all, short_join(who->tenant, ':', "").text);
    schedule *found = NULL;
    for (size_t i = 0; i < all.count; i++) {
        schedule *each = all.items[i];
        if (!is_makers(who, each) || !text_equal(each->saved, saved))
            continue;
        if (found)
            return NULL;
        found = each;
    }
    return found;
}

/* NULL after refusing the call. */
static schedule *requested(schedules *self, call *asked, bool by_maker_only)
{
    const char *id = field_text_or(asked->body->head, "name", "");
    schedule *found = schedule_find(self, asked->who.tenant, id);
    if (!found)
        found = only_schedule_of(self, &asked->who, id);
    if (found && (is_makers(&asked->who, found) || (asked->who.admin && !by_maker_only)))
        return found;
    if (found && asked->who.admin)
        refuse(asked, KIND_UNAUTHORIZED, "only %s, who made it, may set this schedule going",
               found->maker.user);
    else
        refuse(asked, KIND_NOT_FOUND,
               "there is no schedule with the id %.100s; `askq schedule list` shows them", id);
    return NULL;
}

void on_schedule_remove(schedules *self, call *asked)
{
    schedule *found = requested(self, asked, false);
    if (!found)
        return;
    schedule_remove(self, found);
    reply(asked, NULL);
}

void on_schedule_pause(schedules *self, call *asked)
{
    schedule *found = requested(self, asked, false);
    if (!found)
        return;
    if (found->state == SCHEDULE_ACTIVE)
        schedule_set_state(self, found, SCHEDULE_PAUSED, NULL);
    reply_with_schedule(asked, found);
}

/* It passes to the key that resumes it, and to the question that has its name now. */
void on_schedule_resume(schedules *self, call *asked)
{
    schedule *found = requested(self, asked, true);
    if (!found)
        return;
    failure why;
    const saved_question *question =
        saved_find(self->on.questions, &asked->who, found->saved, &why);
    schedule trial = *found;
    trial.maker = asked->who;
    if (!question || !check_can_run(self, &trial, question, &why)) {
        refuse_with(asked, &why);
        return;
    }
    identity_release(&found->maker);
    identity_copy(&found->maker, &asked->who);
    accept_question(found, question);
    record_touch(found);
    if (found->state != SCHEDULE_ACTIVE && schedule_parse(self, found, &why))
        schedule_set_state(self, found, SCHEDULE_ACTIVE, NULL);
    reply_with_schedule(asked, found);
}

void on_schedule_run(schedules *self, call *asked)
{
    schedule *found = requested(self, asked, true);
    if (found)
        schedule_fire_now(self, found, asked);
}
