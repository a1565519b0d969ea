/* Erases runs that have expired or whose source is gone. Readers already treat those as absent, so
 * a sweep can take its time. */
#include "broker/core/active.h"
#include "broker/core/cache.h"
#include "broker/run/record.h"

enum { SWEEP_AT_MOST_EVERY = SECOND, SWEEP_AT_LEAST_EVERY = 60 * SECOND };

/* A sweep's context has its `tenant`, and after a removal the `removal` that it answers. */

static void on_old_record(broker *self, const continuation *then, findings found)
{
    run *stored = run_from_record(found.values[0]);
    const char *member = field_text(then->context, "member");
    run_entry entry;
    run_entry_parse(member, strlen(member), &entry);
    bool is_due = stored ? !run_is_kept(self, stored) : !found.values[0];
    if (is_due && !active_find(self, entry.id))
        run_erase(self, field_text(then->context, "tenant"), &entry);
    run_destroy(&stored);
}

static bool visit_run(broker *self, const char *member, json_t *sweep)
{
    const char *tenant = field_text(sweep, "tenant");
    run_entry entry;
    run_entry_parse(member, strlen(member), &entry);
    if (!field(self->sources_by_id, entry.source_id)) {
        run_erase(self, tenant, &entry);
        return true;
    }
    if (self->config.retention == 0 || self->now - entry.created <= self->config.retention)
        return field(sweep, "removal") != NULL;
    store_do(self, CHANNEL_RECORDS, OP_GET, run_key(entry.id).text, "record");
    json_t *context = json_pack("{ssss}", "tenant", tenant, "member", member);
    store_then(self, CHANNEL_RECORDS, (continuation){.handler = on_old_record, .context = context});
    return true;
}

static void finish_sweep(broker *self, json_t *sweep)
{
    const char *tenant = field_text(sweep, "tenant");
    json_object_del(self->sweeping, tenant);
    const json_t *pending = field(record_find(self, "sweep:%s", tenant), "removal");
    if (json_equal(pending, field(sweep, "removal")) && cache_trim(self, true))
        record_remove(self, "sweep:%s", tenant);
}

static void sweep_tenant(broker *self, const char *tenant)
{
    static const walk_recipe erase_runs = {CHANNEL_RECORDS, visit_run, finish_sweep};
    if (field(self->sweeping, tenant))
        return;
    field_set_flag(self->sweeping, tenant, true);
    json_t *removal = field(record_find(self, "sweep:%s", tenant), "removal");
    walk_index(self, short_format("runs/%s", tenant).text, &erase_runs,
               json_pack("{sssO?}", "tenant", tenant, "removal", removal));
}

void sweep_after_removal(broker *self, const char *tenant)
{
    json_t *record = record_change(self, "sweep:%s", tenant);
    field_set_text(record, "name", tenant);
    field_set_text(record, "removal", broker_draw(self).hex);
    sweep_tenant(self, tenant);
}

static void sweep_tenants_under(broker *self, const char *prefix)
{
    json_auto_t *records = records_under(self, "%s", prefix);
    const char *key;
    json_t *record;
    json_object_foreach (records, key, record)
        sweep_tenant(self, field_text_or(record, "name", ""));
}

void sweep_on_tick(broker *self)
{
    if (self->now - self->last_sweep < SWEEP_AT_MOST_EVERY)
        return;
    self->last_sweep = self->now;
    sweep_tenants_under(self, "sweep:");
    int64_t every = self->config.retention / 4;
    bool expiry_is_due = self->config.retention > 0 &&
                         self->now - self->last_expiry >=
                             (every < SWEEP_AT_LEAST_EVERY ? every : SWEEP_AT_LEAST_EVERY);
    if (expiry_is_due) {
        self->last_expiry = self->now;
        sweep_tenants_under(self, "tenant:");
    }
    if (expiry_is_due || cache_is_too_large(self))
        cache_trim(self, false);
}
