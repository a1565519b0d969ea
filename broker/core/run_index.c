#include "broker/core/active.h"

enum { TIME_DIGITS = 14 };

short_text run_key(const char *id)
{
    return short_format("run/%s", id);
}

run_entry run_entry_of(const run *stored)
{
    run_entry entry = {.created = stored->created};
    memcpy(entry.id, stored->id, sizeof entry.id);
    strncat(entry.source_id, stored->source_id, sizeof entry.source_id - 1);
    strncat(entry.user, stored->user, sizeof entry.user - 1);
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

static void change_lists(broker *self, op_kind kind, const char *tenant, const run_entry *entry)
{
    short_text member = run_entry_member(entry);
    store_do(self, CHANNEL_RECORDS, kind, "active", member.text);
    store_do(self, CHANNEL_RECORDS, kind, short_format("runs/%s", tenant).text, member.text);
    store_do(self, CHANNEL_RECORDS, kind, short_format("runs/%s/%s", tenant, entry->user).text,
             member.text);
}

void run_index_add(broker *self, const run *stored)
{
    run_entry entry = run_entry_of(stored);
    change_lists(self, OP_INDEX, stored->tenant, &entry);
}

void run_erase(broker *self, const char *tenant, const run_entry *entry)
{
    change_lists(self, OP_UNINDEX, tenant, entry);
    store_do(self, CHANNEL_RECORDS, OP_UNINDEX, "dead", run_entry_member(entry).text);
    /* The same idempotency key may since have made a new run under this id. */
    if (!active_find(self, entry->id))
        store_do(self, CHANNEL_RECORDS, OP_DELETE, run_key(entry->id).text, NULL);
}

bool run_is_kept(const broker *self, const run *stored)
{
    bool expired = self->config.retention > 0 && stored->finished &&
                   self->now - stored->finished > self->config.retention;
    return !expired && field(self->sources_by_id, stored->source_id);
}
