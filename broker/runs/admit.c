/* Admits runs. A run's id follows from its idempotency key, so a resubmission finds the same run
 * and is never charged again. */
#include "broker/runs/logic/record.h"
#include "broker/runs/logic/view.h"
#include "broker/runs/state.h"

typedef struct admission {
    runs *owner;
    TAILQ_ENTRY(admission) entry;
    identity who;
    run_request request;
    json_t *warnings;
    run_receiver receiver;
    char id[RUN_ID_SIZE + 1];
    text_list other_names; /* of the request, and of the run that it follows */
    json_t *history;       /* these two of the run that it follows */
    char followed_source[SOURCE_ID_SIZE + 1];
    bool is_in_doubt; /* someone was shut out while it waited */
} admission;

static void admission_free(admission *ended)
{
    TAILQ_REMOVE(&ended->owner->admissions, ended, entry);
    ended->owner->admission_count--;
    shape_release(&run_request_shape, &ended->request);
    identity_release(&ended->who);
    json_decref(ended->warnings);
    text_list_release(&ended->other_names);
    json_decref(ended->history);
    free(ended);
}

void admissions_abandon(runs *self)
{
    while (!TAILQ_EMPTY(&self->admissions))
        admission_free(TAILQ_FIRST(&self->admissions));
}

void runs_review_askers(void *context)
{
    runs *self = context;
    admission *asking;
    TAILQ_FOREACH (asking, &self->admissions, entry)
        asking->is_in_doubt = true;
    for (active_run *each = zhashx_first(self->active); each; each = zhashx_next(self->active))
        active_check_asker(each);
}

static void turn_away(const failure *why, void *state)
{
    admission *asking = state;
    request_audit_refusal(asking->owner, &asking->who, &asking->request, why);
    asking->receiver.refused(why, asking->receiver.context);
    admission_free(asking);
}

static void hand_over(admission *asking, const run *admitted)
{
    asking->receiver.found(asking->owner, admitted, asking->receiver.context);
    admission_free(asking);
}

static void answer_repeat(admission *asking, const run *earlier)
{
    bool is_seen = may_see(asking->owner, &asking->who, earlier);
    if (is_seen && request_equal(&earlier->request, &asking->request)) {
        hand_over(asking, earlier);
        return;
    }
    failure why;
    if (is_seen)
        fail(&why, KIND_INVALID_REQUEST,
             "this idempotency key already belongs to a different request, run %s", earlier->id);
    else
        explain_uncovered(&why);
    turn_away(&why, asking);
}

static bool check_room(runs *self, const identity *who, failure *why)
{
    int64_t most = self->on.env->config.max_queued;
    int64_t all = (int64_t)zhashx_size(self->active);
    int64_t own = load_of_tenant(self, who->tenant)->runs;
    if (store_is_full(self->on.store))
        fail(why, KIND_OVERLOADED,
             "%s. No run can be stored until there is room; `askq delete` removes runs",
             store_shortage(self->on.store));
    else if (all >= most)
        fail(why, KIND_OVERLOADED,
             "the queue is full: %" PRId64 " runs are unfinished (ASKQ_MAX_QUEUED)", all);
    else if (2 * own >= most && tenant_count(self->on.payers) > 1)
        fail(why, KIND_OVERLOADED,
             "the queue is full: this tenant has %" PRId64
             " unfinished runs (half of ASKQ_MAX_QUEUED)",
             own);
    else
        return true;
    why->retry_after_s = 1;
    return false;
}

static bool check_followed(const admission *asking, const source *subject, failure *why)
{
    if (!asking->history || text_equal(asking->followed_source, subject->id))
        return true;
    const json_t *followed = json_array_get(asking->history, json_array_size(asking->history) - 1);
    return fail(why, KIND_INVALID_REQUEST, "run %s was on another database",
                field_text(followed, "id"));
}

/* A source that is not open to the asker is refused as one that does not exist. */
static bool find_others(admission *asking, other_sources *out, failure *why)
{
    sources *known = asking->owner->on.known;
    others_named_by(&asking->request, &asking->other_names);
    if (asking->other_names.count > OTHER_SOURCES_MAX)
        return fail(why, KIND_INVALID_REQUEST,
                    "a run reads at most %d databases, with those of a run that it follows",
                    OTHER_SOURCES_MAX + 1);
    for (size_t i = 0; i < asking->other_names.count; i++) {
        const source *other = source_named(known, &asking->who, asking->other_names.items[i], why);
        AUTO_ACCESS source_access held = {0};
        if (!other || !access_of(known, &asking->who, other, &held, why))
            return false;
        other_source *added = LIST_ADD(out);
        SET_CHARS(added->name, other->name);
        SET_CHARS(added->id, other->id);
    }
    return true;
}

/* Even a source that no query reads has shown the model its schema. */
static void reach_others(runs *self, run *admitted)
{
    for (size_t i = 0; i < admitted->others.count; i++) {
        source *other = source_with_id(self->on.known, admitted->others.items[i].id);
        failure why;
        bool is_open = run_reach(self, admitted, other, &why);
        assert(is_open);
        source_refresh_if_stale(self->on.known, other);
    }
}

static void begin_run(admission *asking)
{
    runs *self = asking->owner;
    const broker_env *env = self->on.env;
    failure why;
    if (asking->is_in_doubt && !standing_check(self->on.payers, &asking->who, &why)) {
        turn_away(&why, asking);
        return;
    }
    source *subject = source_named(self->on.known, &asking->who, asking->request.db, &why);
    AUTO_ACCESS source_access held = {0};
    other_sources others = {0};
    if (!subject || !access_of(self->on.known, &asking->who, subject, &held, &why) ||
        !check_followed(asking, subject, &why) || !find_others(asking, &others, &why) ||
        !check_room(self, &asking->who, &why) ||
        !quota_admit_run(self->on.payers, &asking->who, asking->request.question != NULL, &why)) {
        free(others.items);
        turn_away(&why, asking);
        return;
    }
    /* Runs are listed by this time, so no two may share it. */
    self->last_admitted = env->now > self->last_admitted ? env->now : self->last_admitted + 1;
    run *admitted = run_new_across(&asking->request, &others, asking->warnings, &env->config,
                                   self->last_admitted);
    SET_CHARS(admitted->id, asking->id);
    SET_CHARS(admitted->tenant, asking->who.tenant);
    SET_CHARS(admitted->user, asking->who.user);
    SET_CHARS(admitted->source_id, subject->id);
    identity_copy(&admitted->asker, &asking->who);
    if (held.grants)
        shape_copy(&source_access_shape, LIST_ADD(&admitted->accesses), &held);
    reach_others(self, admitted);
    admitted->timezone = text_copy(subject->options.timezone);
    admitted->history = json_incref(asking->history);
    metrics_count(env->metrics, COUNTER_SUBMITTED, "", 1);
    source_refresh_if_stale(self->on.known, subject);
    active_changed(active_new(self, admitted));
    hand_over(asking, admitted);
}

/* Comes after the look-up of the run to follow, if there is one, so that nothing can happen
 * between this look-up and the admission. */
static void on_looked_up(void *state, findings found)
{
    admission *asking = state;
    runs *self = asking->owner;
    /* The same request may have been admitted while this one waited for the store. */
    const active_run *twin = active_find(self, asking->id);
    run *earlier = twin ? NULL : run_from_record(found.values[0], &self->on.env->config);
    if (twin) {
        answer_repeat(asking, twin->run);
    } else if (earlier && earlier->finished && run_is_kept(self, earlier)) {
        answer_repeat(asking, earlier);
    } else {
        if (earlier)
            run_erase(self, earlier);
        begin_run(asking);
    }
    run_destroy(&earlier);
}

static void look_up(admission *asking)
{
    runs *self = asking->owner;
    const active_run *earlier = active_find(self, asking->id);
    if (earlier) {
        answer_repeat(asking, earlier->run);
    } else if (self->admission_count > self->on.env->config.max_queued) {
        failure why;
        fail(&why, KIND_OVERLOADED, "the queue is full: too many submissions are waiting");
        turn_away(&why, asking);
    } else {
        run_fetch(self, asking->id);
        store_then(self->on.store, CHANNEL_RECORDS,
                   (continuation){.handler = on_looked_up, .state = asking});
    }
}

static void follow(runs *self, const run *followed, void *state)
{
    admission *asking = state;
    asking->history = run_history_after(followed);
    /* What came before a shared run may not be shared. */
    while (json_array_size(asking->history) > 1 && is_visitor_of(self, &asking->who, followed))
        json_array_remove(asking->history, 0);
    SET_CHARS(asking->followed_source, followed->source_id);
    /* Its plan and rows go to the model again, so its sources' grants and privacy still apply. */
    for (size_t i = 0; i < followed->others.count; i++)
        text_list_add(&asking->other_names, followed->others.items[i].name);
    look_up(asking);
}

static digest hash_for_id(const identity *who, const char *idempotency_key)
{
    AUTO_BUFFER buffer text = {0};
    buffer_append_text(&text, short_join(who->tenant, '/', who->user).text);
    buffer_append_char(&text, '/');
    buffer_append_text(&text, idempotency_key);
    return digest_of(text.data, text.size);
}

void admit(runs *self, const identity *who, run_request *request, json_t *warnings,
           run_receiver receiver)
{
    admission *asking = NEW(admission);
    *asking = (admission){.owner = self,
                          .request = *request,
                          .warnings = json_incref(warnings),
                          .receiver = receiver};
    *request = (run_request){0};
    identity_copy(&asking->who, who);
    TAILQ_INSERT_TAIL(&self->admissions, asking, entry);
    self->admission_count++;
    if (!asking->request.idempotency_key)
        asking->request.idempotency_key = text_copy(env_draw(self->on.env).hex);
    SET_CHARS(asking->id, hash_for_id(who, asking->request.idempotency_key).hex);

    failure why;
    if (!run_fits_budget(&asking->request, &self->on.env->config, &why))
        turn_away(&why, asking);
    else if (asking->request.follow)
        run_find_to_read(self, &asking->who, asking->request.follow,
                         (run_receiver){follow, turn_away, asking});
    else
        look_up(asking);
}
