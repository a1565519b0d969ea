/* What each run may read, and who may therefore see it. */
#include "broker/runs/state.h"

/* A run on a whole source, whose rows are the same for all, records no access. */
static source_access whole_access(const run *self)
{
    source_access whole = {0};
    SET_CHARS(whole.source_id, self->source_id);
    return whole;
}

source_access *run_access_to(const run *self, const char *source_id)
{
    for (size_t i = 0; i < self->accesses.count; i++)
        if (text_equal(self->accesses.items[i].source_id, source_id))
            return &self->accesses.items[i];
    return NULL;
}

bool run_reach(const runs *self, run *reaching, const source *whole, failure *why)
{
    if (run_access_to(reaching, whole->id))
        return true;
    source_access held;
    if (!access_of(self->on.known, &reaching->asker, whole, &held, why))
        return false;
    *LIST_ADD(&reaching->accesses) = held;
    return true;
}

const source *run_source_seen(const runs *self, const run *owner, const char *source_id)
{
    const source_access *used = run_access_to(owner, source_id);
    if (used)
        return source_under(self->on.known, used);
    return text_equal(source_id, owner->source_id) ? source_with_id(self->on.known, source_id)
                                                   : NULL;
}

static bool covers(const runs *self, const identity *who, const run *made,
                   const source_access *used)
{
    const source *whole = source_with_id(self->on.known, used->source_id);
    bool by_person = used->by_person || (whole && whole->by_person);
    return access_is_held(self->on.known, who, used) &&
           (!by_person || identity_is_same_person(who, &made->asker));
}

bool run_is_covered(const runs *self, const identity *who, const run *made)
{
    if (!who->spans_tenants && !text_equal(who->tenant, made->tenant))
        return false;
    if (who->admin)
        return true;
    for (size_t i = 0; i < made->accesses.count; i++)
        if (!covers(self, who, made, &made->accesses.items[i]))
            return false;
    source_access whole = whole_access(made);
    return run_access_to(made, made->source_id) || covers(self, who, made, &whole);
}

int64_t run_cuts(const runs *self, const run *made)
{
    int64_t cuts = source_cuts(self->on.known, made->source_id);
    for (size_t i = 0; i < made->accesses.count; i++)
        if (!text_equal(made->accesses.items[i].source_id, made->source_id))
            cuts += source_cuts(self->on.known, made->accesses.items[i].source_id);
    return cuts;
}

/* A removed grant ends the run even if another covers it, since its catalog has gone. */
static bool may_go_on(const runs *self, const run *made)
{
    for (size_t i = 0; i < made->accesses.count; i++)
        if (!access_stands(self->on.known, &made->accesses.items[i]))
            return false;
    return run_is_covered(self, &made->asker, made);
}

bool active_keeps_access(active_run *active)
{
    if (may_go_on(active->owner, active->run))
        return true;
    failure why;
    fail(&why, KIND_UNAUTHORIZED,
         "the grants of the database have changed, and %s no longer has the access that this run "
         "was given",
         active->run->user);
    active_stop(active, &why);
    return false;
}

void active_check_asker(active_run *active)
{
    failure why;
    if (!active->run->finished &&
        !standing_check(active->owner->on.payers, &active->run->asker, &why))
        active_stop(active, &why);
}

privacy_level run_privacy(const runs *self, const run *owner)
{
    privacy_level strictest = source_with_id(self->on.known, owner->source_id)->options.privacy;
    for (size_t i = 0; i < owner->others.count; i++) {
        const source *other = source_with_id(self->on.known, owner->others.items[i].id);
        privacy_level level = other ? other->options.privacy : PRIVACY_LEVEL_SCHEMA;
        strictest = level < strictest ? level : strictest;
    }
    return strictest;
}

json_t *run_source_for_planner(const runs *self, const run *owner, const source *seen)
{
    json_t *info = source_for_worker(seen, ROLE_PLANNER);
    if (owner->others.count == 0)
        return info;
    json_auto_t *strictest =
        json_pack("{ss}", "privacy", privacy_level_names[run_privacy(self, owner)]);
    json_object_set_new(info, "options", fields_merged(field(info, "options"), strictest));
    return info;
}

/* A model that plans is shown them all, and in a follow-up the rows that they gave before. */
static bool prepare_others(const runs *self, run *owner)
{
    bool are_ready = true;
    for (size_t i = 0; i < owner->others.count; i++) {
        source_access *used = run_access_to(owner, owner->others.items[i].id);
        const source *seen = source_prepare(self->on.known, used);
        used->by_person |= seen && seen->by_person;
        are_ready &= seen != NULL;
    }
    return are_ready;
}

const source *step_prepare_source(active_run *active, const step *ready)
{
    const runs *self = active->owner;
    run *owner = active->run;
    const char *source_id = run_source_of(owner, ready);
    const source *whole = source_with_id(self->on.known, source_id);
    if (!active_keeps_access(active))
        return NULL;
    if (step_plans_across(owner, ready) && !prepare_others(self, owner))
        return NULL;
    source_access *used = run_access_to(owner, source_id);
    const source *seen = used ? source_prepare(self->on.known, used) : whole;
    if (!seen || !seen->by_person)
        return seen;
    if (!used) {
        used = LIST_ADD(&owner->accesses);
        *used = whole_access(owner);
    }
    used->by_person = true;
    return seen;
}

bool active_awaits_source(const active_run *active)
{
    for (size_t i = 0; i < active->run->steps.count; i++) {
        const step *each = &active->run->steps.items[i];
        if (each->state == STEP_READY && !each->task)
            return active->run->accesses.count > 0 && !active->list && !active->outputs_loading;
    }
    return false;
}
