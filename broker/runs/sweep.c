/* Erases runs that have expired or whose source is gone. Readers already treat those as absent, so
 * a sweep can take its time. */
#include "broker/runs/bookmarks.h"
#include "broker/runs/logic/record.h"
#include "broker/runs/reviews.h"
#include "broker/runs/state.h"
#include "broker/store/walk.h"

enum { SWEEP_AT_MOST_EVERY = SECOND, SWEEP_AT_LEAST_EVERY = 60 * SECOND };

/* Stored for a tenant while its removed sources may have left data behind. */
typedef struct {
    digest removal; /* tells the latest removal from earlier ones */
} sweep_due;

static const shape_field sweep_fields[] = {{"removal", AS_CHARS(sweep_due, removal.hex)}};
const shape sweep_shape = {SHAPE_OF(sweep_due, sweep_fields)};

typedef struct {
    runs *owner;
    char tenant[NAME_MAX_BYTES + 1];
    digest removal;  /* that it answers; "" for none */
    run_entry entry; /* in a copy that waits for an old run's record */
} sweep;

/* The same idempotency key may since have made a new run under this id. */
static void on_old_record(void *state, findings found)
{
    AUTO_FREE sweep *at = state;
    runs *self = at->owner;
    run *stored = run_from_record(found.values[0], &self->on.env->config);
    bool is_listed_one = stored && stored->created == at->entry.created;
    bool is_damaged = !stored && found.values[0];
    bool is_idle = !active_find(self, at->entry.id);
    if (is_listed_one && is_idle && !run_is_kept(self, stored)) {
        run_erase(self, stored);
    } else if (is_damaged && is_idle && !source_with_id(self->on.known, at->entry.source_id)) {
        run_unlist(self, at->tenant, &at->entry);
        store_do(self->on.store, CHANNEL_RECORDS, OP_DELETE, run_key(at->entry.id).text, NULL);
    } else if (!is_listed_one && !is_damaged) {
        run_unlist(self, at->tenant, &at->entry);
    }
    run_destroy(&stored);
}

static bool visit_run(void *state, const char *member)
{
    sweep *at = state;
    runs *self = at->owner;
    int64_t retention = self->on.env->config.retention;
    run_entry_parse(member, strlen(member), &at->entry);
    bool is_young = retention == 0 || self->on.env->now - at->entry.created <= retention;
    if (is_young && source_with_id(self->on.known, at->entry.source_id))
        return at->removal.hex[0] != '\0';
    if (!at->removal.hex[0] && bookmark_of(self, at->entry.id))
        return true;
    sweep *copy = NEW(sweep);
    *copy = *at;
    run_fetch(self, at->entry.id);
    store_then(self->on.store, CHANNEL_RECORDS, (continuation){on_old_record, copy, free});
    return true;
}

static void on_swept(void *state, findings found)
{
    (void)found;
    AUTO_FREE sweep *done = state;
    runs *self = done->owner;
    json_object_del(self->sweeping, done->tenant);
    sweep_due *due = record_find(self->sweeps, done->tenant);
    if (due && text_equal(due->removal.hex, done->removal.hex) &&
        cache_trim(self->on.replies, true))
        record_remove(due);
}

/* The records of the last page are still to come. */
static void finish_sweep(void *state)
{
    store_then(((sweep *)state)->owner->on.store, CHANNEL_RECORDS,
               (continuation){on_swept, state, free});
}

static void sweep_tenant(runs *self, const char *name)
{
    static const walk_recipe erase_runs = {visit_run, finish_sweep, free};
    if (field(self->sweeping, name))
        return;
    field_set_flag(self->sweeping, name, true);
    const sweep_due *due = record_find(self->sweeps, name);
    sweep *begun = NEW(sweep);
    begun->owner = self;
    SET_CHARS(begun->tenant, name);
    if (due)
        begun->removal = due->removal;
    walk_index(self->on.store, run_index_key(name, NULL).text, NULL, &erase_runs, begun);
}

/* Takes a list of records that are named after tenants. */
static void sweep_tenants(runs *self, record_list named)
{
    for (size_t i = 0; i < named.count; i++)
        sweep_tenant(self, record_name(named.items[i]));
    record_list_release(&named);
}

void runs_sweep(runs *self)
{
    int64_t now = self->on.env->now;
    uploads_tidy(self);
    if (now - self->last_sweep < SWEEP_AT_MOST_EVERY)
        return;
    self->last_sweep = now;
    folders_sweep(self);
    sweep_tenants(self, records_under(self->sweeps, ""));
    int64_t retention = self->on.env->config.retention;
    int64_t every = retention / 4 < SWEEP_AT_LEAST_EVERY ? retention / 4 : SWEEP_AT_LEAST_EVERY;
    bool expiry_is_due = retention > 0 && now - self->last_expiry >= every;
    if (expiry_is_due) {
        self->last_expiry = now;
        sweep_tenants(self, tenants_all(self->on.payers));
    }
    if (expiry_is_due || cache_is_too_large(self->on.replies))
        cache_trim(self->on.replies, false);
}

void runs_remove_source(runs *self, source *removed)
{
    sweep_due *due = record_change(self->sweeps, removed->tenant);
    due->removal = env_draw(self->on.env);
    zlistx_t *all = zhashx_values(self->active);
    for (active_run *each = zlistx_first(all); each; each = zlistx_next(all))
        if (run_uses_source(each->run, removed->id))
            active_discard(each, "the run's database was removed");
    zlistx_destroy(&all);
    reviews_remove_of(self, removed);
    cache_forget_source(self->on.replies, removed->id);
    source_remove(self->on.known, removed);
    sweep_tenant(self, record_name(due));
}
