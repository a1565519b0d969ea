/* The record of a schedule, and the lists that it stands in. */
#include "broker/schedules/state.h"
#include "common/clock.h"

enum { GIVEN_FIELD_COUNT = 7, EMAILS_MAX = 20, WEBHOOKS_MAX = 5 };

static const char *const state_names[] = {"active", "paused", "stopped", NULL};
static const char *const rule_names[] = {"always", "rows", "change", NULL};

static const shape_field schedule_fields[] = {
    {"saved", AS_TEXT(schedule, saved), .required = true},
    {"cron", AS_TEXT(schedule, cron), .required = true},
    {"timezone", AS_TEXT(schedule, timezone), .max = NAME_MAX_BYTES},
    {"params", AS_OBJECT(schedule, params), .when_default = DEFAULT_AS_NULL},
    {"emails", AS_TEXTS(schedule, emails), .max = EMAILS_MAX, .when_default = DEFAULT_WRITTEN},
    {"webhooks", AS_TEXTS(schedule, webhooks), .max = WEBHOOKS_MAX,
     .when_default = DEFAULT_WRITTEN},
    {"when", AS_CHOICE(schedule, when, rule_names), .when_default = DEFAULT_WRITTEN},

    {"id", AS_CHARS(schedule, id)},
    {"maker", AS_STRUCT(schedule, maker, identity_shape)},
    {"question", AS_CHARS(schedule, question_id)},
    {"question_edits", AS_INTEGER(schedule, question_edits)},
    {"created", AS_INTEGER(schedule, created)},
    {"state", AS_CHOICE(schedule, state, state_names)},
    {"reason", AS_FAILURE(schedule, reason)},
    {"due", AS_INTEGER(schedule, due)},
    {"last_run", AS_CHARS(schedule, last_run)},
    {"last_run_at", AS_INTEGER(schedule, last_run_at)},
    {"last_state", AS_CHARS(schedule, last_state)},
    {"last_outcome", AS_CHARS(schedule, last_outcome.hex)},
};
const shape schedule_shape = {SHAPE_OF(schedule, schedule_fields)};
const shape schedule_given_shape = {
    .size = sizeof(schedule), .fields = schedule_fields, .field_count = GIVEN_FIELD_COUNT};

schedule *schedule_find(const schedules *self, const char *tenant_name, const char *id)
{
    return id ? record_find(self->all, short_join(tenant_name, ':', id).text) : NULL;
}

bool schedule_parse(schedules *self, schedule *parsed, failure *why)
{
    parsed->where = zones_find(self->on.zones, parsed->timezone, why);
    return parsed->where && cron_parse(parsed->cron, &parsed->times, why);
}

void schedule_move_to(schedule *moved, schedule_list *list)
{
    if (moved->list)
        TAILQ_REMOVE(moved->list, moved, entry);
    moved->list = list;
    if (list)
        TAILQ_INSERT_TAIL(list, moved, entry);
}

void schedule_sleep(schedules *self, schedule *sleeper, int64_t until)
{
    bool may_wake = sleeper->state == SCHEDULE_ACTIVE && !sleeper->is_firing;
    schedule_move_to(sleeper, may_wake ? &self->sleeping : NULL);
    sleeper->wakes = until;
    if (may_wake && until < self->earliest_wake)
        self->earliest_wake = until;
}

void schedule_set_reason(schedule *changed, const failure *reason)
{
    free(changed->reason);
    changed->reason = failure_copy(reason);
}

void schedule_set_state(schedules *self, schedule *changed, schedule_state state,
                        const failure *reason)
{
    const broker_env *env = self->on.env;
    changed->state = state;
    schedule_set_reason(changed, reason);
    if (state == SCHEDULE_ACTIVE)
        changed->due = cron_next(&changed->times, changed->where, env->now / SECOND) * SECOND;
    else if (state == SCHEDULE_STOPPED)
        env_log(env, LEVEL_WARNING, NULL, "the schedule %s has stopped: %s", changed->id,
                reason->kind);
    record_touch(changed);
    schedule_sleep(self, changed, changed->due);
}

static void count(schedules *self, const schedule *counted, int64_t change)
{
    const char *name = counted->maker.tenant;
    field_set_integer(self->counts, name, field_integer(self->counts, name, 0) + change);
}

void schedules_open(schedules *self)
{
    AUTO_RECORDS record_list stored = records_under(self->all, "");
    for (size_t i = 0; i < stored.count; i++) {
        schedule *each = stored.items[i];
        failure why;
        count(self, each, 1);
        if (schedule_parse(self, each, &why))
            schedule_sleep(self, each, each->due);
        else
            schedule_set_state(self, each, SCHEDULE_STOPPED, &why);
    }
}

schedule *schedule_put(schedules *self, schedule *made)
{
    schedule *kept = record_change(self->all, short_join(made->maker.tenant, ':', made->id).text);
    *kept = *made;
    *made = (schedule){0};
    kept->created = self->on.env->now;
    count(self, kept, 1);
    schedule_set_state(self, kept, SCHEDULE_ACTIVE, NULL);
    return kept;
}

void schedule_remove(schedules *self, schedule *removed)
{
    count(self, removed, -1);
    schedule_move_to(removed, NULL);
    record_remove(removed);
}

void schedules_remove_tenant(schedules *self, const char *tenant_name)
{
    AUTO_RECORDS record_list owned =
        records_under(self->all, short_join(tenant_name, ':', "").text);
    for (size_t i = 0; i < owned.count; i++)
        schedule_remove(self, owned.items[i]);
}

const saved_question *schedule_standing(const schedules *self, const schedule *tested,
                                        identity *present, failure *why)
{
    if (!accounts_recall(self->on.payers, &tested->maker, present, why)) {
        failure_reword(why, why->kind, "it ran as %s, and %s", tested->maker.user, why->message);
        return NULL;
    }
    /* Another question that has taken the name must not be sent to these recipients. */
    const saved_question *question = saved_find(self->on.questions, present, tested->saved, why);
    if (!question || !text_equal(question->id, tested->question_id)) {
        fail(why, KIND_NOT_FOUND, "its saved question %s was removed, or is no longer open to %s",
             tested->saved, present->user);
        return NULL;
    }
    /* Otherwise its author could have any query run with the maker's rights, and sent on. */
    if (question->member_edits != tested->question_edits &&
        !text_equal(question->user, present->user)) {
        fail(why, KIND_UNAUTHORIZED,
             "%s has changed the saved question %s; read it, and resume the schedule to accept it",
             question->user, tested->saved);
        return NULL;
    }
    return source_named(self->on.known, present, question->db, why) ? question : NULL;
}

json_t *schedule_view(const schedule *shown)
{
    json_t *view = json_pack("{ss}", "id", shown->id);
    shape_add_to_json(&schedule_given_shape, shown, view);
    field_set_text(view, "user", shown->maker.user);
    field_set_text(view, "state", state_names[shown->state]);
    json_object_set_new(view, "reason",
                        shown->reason ? failure_to_json(shown->reason) : json_null());
    field_set_text(view, "created_at", clock_format(shown->created).text);
    field_set_text(view, "next_at",
                   shown->state == SCHEDULE_ACTIVE ? clock_format(shown->due).text : NULL);
    bool has_run = shown->last_run[0] != '\0';
    field_set_text(view, "last_run", has_run ? shown->last_run : NULL);
    field_set_text(view, "last_run_at", has_run ? clock_format(shown->last_run_at).text : NULL);
    field_set_text(view, "last_state", shown->last_state[0] ? shown->last_state : NULL);
    return view;
}
