#include "broker/runs/state.h"

enum { TIME_DIGITS = 14 };

short_text run_key(const char *id)
{
    return short_join("run", '/', id);
}

short_text run_index_key(const char *tenant_name, const char *user)
{
    short_text of_tenant = short_join("runs", '/', tenant_name);
    return user ? short_join(of_tenant.text, '/', user) : of_tenant;
}

run_entry run_entry_of(const run *stored)
{
    run_entry entry = {.created = stored->created};
    SET_CHARS(entry.id, stored->id);
    SET_CHARS(entry.source_id, stored->source_id);
    SET_CHARS(entry.user, stored->user);
    return entry;
}

short_text run_entry_member(const run_entry *entry)
{
    return short_format("%0*" PRIx64 "%s%s%s", TIME_DIGITS, entry->created, entry->id,
                        entry->source_id, entry->user);
}

bool run_entry_parse(const char *member, size_t size, run_entry *entry)
{
    enum { USER_AT = TIME_DIGITS + RUN_ID_SIZE + SOURCE_ID_SIZE };
    *entry = (run_entry){0};
    if (size < USER_AT || size - USER_AT > NAME_MAX_BYTES)
        return false;
    entry->created = strtoll(short_format("%.*s", TIME_DIGITS, member).text, NULL, 16);
    memcpy(entry->id, member + TIME_DIGITS, RUN_ID_SIZE);
    memcpy(entry->source_id, member + TIME_DIGITS + RUN_ID_SIZE, SOURCE_ID_SIZE);
    memcpy(entry->user, member + USER_AT, size - USER_AT);
    return true;
}

static void change_lists(storage *store, op_kind kind, const char *tenant_name,
                         const run_entry *entry)
{
    short_text member = run_entry_member(entry);
    store_do(store, CHANNEL_RECORDS, kind, "active", member.text);
    store_do(store, CHANNEL_RECORDS, kind, run_index_key(tenant_name, NULL).text, member.text);
    store_do(store, CHANNEL_RECORDS, kind, run_index_key(tenant_name, entry->user).text,
             member.text);
}

void run_index_add(runs *self, const run *stored)
{
    run_entry entry = run_entry_of(stored);
    change_lists(self->on.store, OP_INDEX, stored->tenant, &entry);
}

void run_fetch(runs *self, const char *id)
{
    store_do(self->on.store, CHANNEL_RECORDS, OP_GET, run_key(id).text, "record");
}

void run_erase(runs *self, const char *tenant_name, const run_entry *entry)
{
    change_lists(self->on.store, OP_UNINDEX, tenant_name, entry);
    store_do(self->on.store, CHANNEL_RECORDS, OP_UNINDEX, "dead", run_entry_member(entry).text);
    /* The same idempotency key may since have made a new run under this id. */
    if (!active_find(self, entry->id))
        store_do(self->on.store, CHANNEL_RECORDS, OP_DELETE, run_key(entry->id).text, NULL);
}

bool run_is_kept(const runs *self, const run *stored)
{
    int64_t retention = self->on.env->config.retention;
    if (retention > 0 && stored->finished && self->on.env->now - stored->finished > retention)
        return false;
    for (size_t i = 0; i < stored->steps.count; i++)
        if (!source_with_id(self->on.known, run_source_of(stored, &stored->steps.items[i])))
            return false;
    return true;
}
