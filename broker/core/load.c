/* Rebuilds a broker's memory from the store. */
#include "broker/core/active.h"
#include "broker/run/record.h"
#include "common/clock.h"

/* Long enough for live workers to find this broker and say what they are running. */
enum { ADOPTION_WINDOW = 2500 * MS };

static void on_loaded(broker *self, const continuation *then, findings found)
{
    (void)then;
    (void)found;
    self->ready = true;
    self->ready_since = self->now;
    size_t resumed = zhashx_size(self->runs);
    self->dispatch_from = self->now + (resumed ? ADOPTION_WINDOW : 0);
    broker_log(self, LEVEL_INFO, NULL, "ready, with %zu unfinished runs", resumed);
}

void load_step_done(broker *self)
{
    /* A resumed run's tasks exist only after the next batch, and workers must be able to claim
     * them as soon as the broker is ready. */
    if (--self->loads_pending == 0 && !self->ready)
        store_then(self, CHANNEL_RECORDS, (continuation){.handler = on_loaded});
}

static void on_run_record(broker *self, const continuation *then, findings found)
{
    const char *member = json_string_value(then->context);
    run *stored = run_from_record(found.values[0]);
    if (stored && !stored->finished && run_is_kept(self, stored)) {
        active_resume(self, stored);
    } else {
        if (!stored)
            broker_log(self, LEVEL_ERROR, NULL, "the record of the unfinished run %s is damaged",
                       member);
        store_do(self, CHANNEL_RECORDS, OP_UNINDEX, "active", member);
        run_destroy(&stored);
    }
    load_step_done(self);
}

static bool visit_active(broker *self, const char *member, json_t *context)
{
    (void)context;
    run_entry entry;
    run_entry_parse(member, strlen(member), &entry);
    self->loads_pending++;
    store_do(self, CHANNEL_RECORDS, OP_GET, run_key(entry.id).text, "record");
    store_then(
        self, CHANNEL_RECORDS,
        (continuation){.handler = on_run_record, .context = json_text(member, strlen(member))});
    return true;
}

static void finish_active(broker *self, json_t *context)
{
    (void)context;
    load_step_done(self);
}

static void make_first_records(broker *self)
{
    if (!record_find(self, "signing"))
        field_set_text(record_change(self, "signing"), "key", broker_draw(self).hex);
    if (record_find(self, "tenant:%s", DEFAULT_TENANT))
        return;
    json_t *tenant = record_change(self, "tenant:%s", DEFAULT_TENANT);
    field_set_text(tenant, "name", DEFAULT_TENANT);
    field_set_text(tenant, "created_at", clock_format(self->now).text);
}

static void on_records(broker *self, const continuation *then, findings found)
{
    (void)then;
    static const walk_recipe resume_runs = {CHANNEL_RECORDS, visit_active, finish_active};
    records_load(self, found);
    make_first_records(self);
    walk_index(self, "active", &resume_runs, NULL);
}

void load_begin(broker *self)
{
    self->loads_pending = 1;
    store_do(self, CHANNEL_RECORDS, OP_GET_ALL, "records", NULL);
    store_then(self, CHANNEL_RECORDS, (continuation){.handler = on_records});
}
