#include "broker/runs/bookmarks.h"
#include "broker/runs/logic/outcome.h"
#include "broker/runs/state.h"

enum { TIME_DIGITS = 14 };

static const char *const indexed_states[] = {"failed", "partial", NULL};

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

bool state_has_index(const char *state)
{
    return text_in(state, indexed_states);
}

short_text state_index_key(const char *state, const char *tenant_name, const char *user)
{
    short_text of_tenant = short_join(state, '/', tenant_name);
    return user ? short_join(of_tenant.text, '/', user) : of_tenant;
}

static void change_state_lists(storage *store, op_kind kind, const char *state,
                               const char *tenant_name, const run_entry *entry)
{
    short_text member = run_entry_member(entry);
    store_do(store, CHANNEL_RECORDS, kind, state_index_key(state, tenant_name, NULL).text,
             member.text);
    store_do(store, CHANNEL_RECORDS, kind, state_index_key(state, tenant_name, entry->user).text,
             member.text);
}

void run_index_by_state(runs *self, const run *ended, op_kind kind)
{
    const char *state = run_state_names[run_state_of(ended)];
    if (!state_has_index(state))
        return;
    run_entry entry = run_entry_of(ended);
    change_state_lists(self->on.store, kind, state, ended->tenant, &entry);
}

void run_unlist(runs *self, const char *tenant_name, const run_entry *entry)
{
    change_lists(self->on.store, OP_UNINDEX, tenant_name, entry);
    store_do(self->on.store, CHANNEL_RECORDS, OP_UNINDEX, "dead", run_entry_member(entry).text);
    for (const char *const *state = indexed_states; *state; state++)
        change_state_lists(self->on.store, OP_UNINDEX, *state, tenant_name, entry);
}

bool run_is_kept(const runs *self, const run *stored)
{
    int64_t retention = self->on.env->config.retention;
    if (retention > 0 && stored->finished && self->on.env->now - stored->finished > retention &&
        !bookmark_of(self, stored->id))
        return false;
    for (size_t i = 0; i < stored->others.count; i++)
        if (!source_with_id(self->on.known, stored->others.items[i].id))
            return false;
    return source_with_id(self->on.known, stored->source_id) != NULL;
}
