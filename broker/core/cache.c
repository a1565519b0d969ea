#include "broker/core/cache.h"
#include "broker/core/handlers.h"
#include "broker/core/metrics.h"
#include "broker/core/tasks.h"

enum { KEYS_MAX = 256, KEY_SIZE = 64, ENTRY_MAX_BYTES = 1 << 20, ENTRY_OVERHEAD_BYTES = 256 };

/* A member of the index is "TIME SOURCE KEY SIZE". */
typedef struct {
    int64_t stored;
    short_text source_id;
    short_text key;
    int64_t size;
} cache_entry;

static cache_entry parse_member(const char *member)
{
    cache_entry entry = {0};
    char *rest;
    entry.stored = strtoll(member, &rest, 16);
    if (strlen(rest) < SOURCE_ID_SIZE + KEY_SIZE + 3)
        return entry;
    entry.source_id = short_format("%.*s", SOURCE_ID_SIZE, rest + 1);
    entry.key = short_format("%.*s", KEY_SIZE, rest + SOURCE_ID_SIZE + 2);
    entry.size = strtoll(rest + SOURCE_ID_SIZE + KEY_SIZE + 3, NULL, 10);
    return entry;
}

static void count_bytes(broker *self, int64_t change)
{
    json_t *record = record_change(self, "cache");
    int64_t total = field_integer(record, "bytes", 0) + change;
    field_set_integer(record, "bytes", total > 0 ? total : 0);
}

bool cache_is_too_large(broker *self)
{
    return field_integer(record_find(self, "cache"), "bytes", 0) > self->config.cache_bytes;
}

/* The id of the request's source, or NULL once the request has been refused. */
static const char *checked_source(broker *self, request *asked)
{
    const char *id = field_text_or(asked->body->head, "source", "");
    const json_t *keys = request_field(asked, "keys");
    bool well_formed = json_array_size(keys) <= KEYS_MAX;
    size_t index;
    json_t *key;
    json_array_foreach (keys, index, key)
        well_formed &= json_is_string(key) && strlen(json_string_value(key)) == KEY_SIZE;
    if (!field(self->sources_by_id, id))
        refuse(self, asked, KIND_NOT_FOUND, "the database has been removed");
    else if (!well_formed)
        refuse(self, asked, KIND_INVALID_REQUEST, "\"keys\" must be at most %d SHA-256 digests",
               KEYS_MAX);
    else
        return id;
    return NULL;
}

static void on_entries(broker *self, const continuation *then, findings found)
{
    AUTO_MESSAGE message *answer = message_new("reply");
    for (size_t i = 0; i < found.count; i++) {
        message_add_part(answer, found.values[i]);
        metrics_count(self->metrics, COUNTER_CACHE_LOOKUPS, found.values[i] ? "hit" : "miss", 1);
    }
    field_set(answer->head, "id", request_field(then->request, "id"));
    broker_send(self, &then->request->from, answer);
    request_free(self, then->request);
}

void on_cache_get(broker *self, request *asked)
{
    const char *id = checked_source(self, asked);
    if (!id)
        return;
    size_t index;
    json_t *key;
    json_array_foreach (request_field(asked, "keys"), index, key)
        store_do(self, CHANNEL_BULK, OP_GET, short_format("cache/%s", id).text,
                 json_string_value(key));
    store_then(self, CHANNEL_BULK, (continuation){.handler = on_entries, .request = asked});
}

/* Several keys at once are embeddings of the schema or the notes, which belong to the source. */
static void remember_for_run(broker *self, const request *asked)
{
    const lease *held = caller_lease(self, asked);
    active_run *active = held && held->task ? ((assignment *)held->task)->run : NULL;
    json_t *keys = request_field(asked, "keys");
    if (!active || json_array_size(keys) != 1)
        return;
    if (!active->run->cached)
        active->run->cached = json_array();
    json_array_extend(active->run->cached, keys);
    active_changed(self, active);
}

void cache_forget_run(broker *self, const run *deleted)
{
    size_t index;
    json_t *key;
    json_array_foreach (deleted->cached, index, key)
        store_do(self, CHANNEL_RECORDS, OP_REMOVE,
                 short_format("cache/%s", deleted->source_id).text, json_string_value(key));
}

void on_cache_put(broker *self, request *asked)
{
    const char *id = checked_source(self, asked);
    if (!id)
        return;
    size_t index;
    json_t *key;
    json_array_foreach (request_field(asked, "keys"), index, key) {
        bytes *value = message_part(asked->body, index);
        if (bytes_size(value) == 0 || bytes_size(value) > ENTRY_MAX_BYTES || self->store_full)
            continue;
        int64_t size = (int64_t)bytes_size(value) + ENTRY_OVERHEAD_BYTES;
        short_text member = short_format("%014" PRIx64 " %s %s %" PRId64, self->now, id,
                                         json_string_value(key), size);
        store_do(self, CHANNEL_BULK, OP_INDEX, "cache", member.text);
        store_put(self, CHANNEL_BULK, short_format("cache/%s", id).text, json_string_value(key),
                  value);
        count_bytes(self, size);
    }
    remember_for_run(self, asked);
    reply(self, asked, NULL);
}

static bool visit_entry(broker *self, const char *member, json_t *thorough)
{
    cache_entry entry = parse_member(member);
    bool expired = self->config.retention > 0 && self->now - entry.stored > self->config.retention;
    if (!expired && !cache_is_too_large(self) && field(self->sources_by_id, entry.source_id.text))
        return json_is_true(thorough);
    store_do(self, CHANNEL_BULK, OP_REMOVE, short_format("cache/%s", entry.source_id.text).text,
             entry.key.text);
    store_do(self, CHANNEL_BULK, OP_UNINDEX, "cache", member);
    count_bytes(self, -entry.size);
    return true;
}

static void finish_trim(broker *self, json_t *thorough)
{
    (void)thorough;
    self->trimming_cache = false;
    /* The count and the entries are stored apart, so a crash can leave the count too high. */
    if (cache_is_too_large(self))
        field_set_integer(record_change(self, "cache"), "bytes", 0);
}

bool cache_trim(broker *self, bool thorough)
{
    static const walk_recipe trim = {CHANNEL_BULK, visit_entry, finish_trim};
    if (self->trimming_cache)
        return false;
    self->trimming_cache = true;
    walk_index(self, "cache", &trim, json_boolean(thorough));
    return true;
}
