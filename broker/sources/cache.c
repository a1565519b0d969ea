/* The index and the count of bytes change in one batch of records, so they always agree. */
#include "broker/sources/cache.h"
#include "broker/sources/grants.h"
#include "broker/store/blobs.h"
#include "broker/store/walk.h"
#include "common/text.h"
#include <inttypes.h>
#include <stdlib.h>

enum { KEYS_MAX = 256, KEY_SIZE = 64, ENTRY_MAX_BYTES = 1 << 20, ENTRY_OVERHEAD_BYTES = 256 };

struct cache {
    const broker_env *env;
    storage *store;
    const sources *known;
    const dispatcher *workers;
    record_set *totals; /* one, with no name */
    json_t *dropped;    /* the members that were dropped after one batch */
    int64_t dropped_in;
    bool trimming;
    bool trim_is_thorough;
    bool count_has_changed; /* since the trim began */
};

typedef struct {
    int64_t bytes;
} total;

static const shape_field total_fields[] = {{"bytes", AS_INTEGER(total, bytes)}};
static const shape total_shape = {SHAPE_OF(total, total_fields)};

cache *cache_new(const broker_env *env, storage *store, records *kept, const sources *known,
                 const dispatcher *workers)
{
    cache *self = NEW(cache);
    *self = (cache){env,
                    store,
                    known,
                    workers,
                    .totals = records_open(kept, "cache", &total_shape),
                    .dropped = json_object()};
    return self;
}

void cache_destroy(cache **self)
{
    json_decref((*self)->dropped);
    free(*self);
    *self = NULL;
}

static short_text replies_key(const char *source_id)
{
    return short_join("cache", '/', source_id);
}

/* A member of the index is "TIME SOURCE KEY SIZE". */
typedef struct {
    int64_t stored;
    char source_id[SOURCE_ID_SIZE + 1];
    char key[KEY_SIZE + 1];
    int64_t size;
} cache_entry;

static short_text time_in_member(int64_t time)
{
    return short_format("%014" PRIx64, time);
}

static cache_entry parse_member(const char *member)
{
    cache_entry entry = {0};
    char *rest;
    entry.stored = strtoll(member, &rest, 16);
    if (strlen(rest) < SOURCE_ID_SIZE + KEY_SIZE + 3)
        return entry;
    SET_CHARS(entry.source_id, rest + 1);
    SET_CHARS(entry.key, rest + SOURCE_ID_SIZE + 2);
    entry.size = strtoll(rest + SOURCE_ID_SIZE + KEY_SIZE + 3, NULL, 10);
    return entry;
}

static void count_bytes(cache *self, int64_t change)
{
    total *counted = record_change(self->totals, "");
    counted->bytes = counted->bytes + change > 0 ? counted->bytes + change : 0;
    self->count_has_changed = true;
}

bool cache_is_too_large(const cache *self)
{
    const total *counted = record_find(self->totals, "");
    return counted && counted->bytes > self->env->config.cache_bytes;
}

/* The id of the call's source, or NULL once the call has been refused. */
static const char *checked_source(const cache *self, call *asked)
{
    const source *subject = source_of_task(self->known, call_text(asked, "source"));
    const json_t *keys = call_field(asked, "keys");
    bool well_formed = json_array_size(keys) <= KEYS_MAX;
    size_t index;
    json_t *key;
    json_array_foreach (keys, index, key)
        well_formed &= json_is_string(key) && strlen(json_string_value(key)) == KEY_SIZE;
    if (!subject)
        refuse(asked, KIND_NOT_FOUND, "the database has been removed");
    else if (!well_formed)
        refuse(asked, KIND_INVALID_REQUEST, "\"keys\" must be at most %d SHA-256 digests",
               KEYS_MAX);
    else /* a key is a digest of the whole prompt, so a reply goes only to one who was shown that */
        return source_whole(subject)->id;
    return NULL;
}

typedef struct {
    metrics *counters;
    call *asked;
} lookup;

static void on_replies(void *state, findings found)
{
    AUTO_FREE lookup *done = state;
    message *answer = message_new("reply");
    for (size_t i = 0; i < found.count; i++) {
        message_add_part(answer, found.values[i]);
        metrics_count(done->counters, COUNTER_CACHE_LOOKUPS, found.values[i] ? "hit" : "miss", 1);
    }
    reply_at_once(done->asked, &answer);
}

void on_cache_get(cache *self, call *asked)
{
    const char *id = checked_source(self, asked);
    if (!id)
        return;
    size_t index;
    json_t *key;
    json_array_foreach (call_field(asked, "keys"), index, key)
        store_do(self->store, CHANNEL_BULK, OP_GET, replies_key(id).text, json_string_value(key));
    lookup *begun = NEW(lookup);
    *begun = (lookup){self->env->metrics, asked};
    store_then(self->store, CHANNEL_BULK, (continuation){on_replies, begun, free});
}

static void put_reply(cache *self, channel which, const char *source_id, const char *key,
                      bytes *value)
{
    if (bytes_size(value) == 0 || bytes_size(value) > ENTRY_MAX_BYTES || store_is_full(self->store))
        return;
    int64_t size = (int64_t)bytes_size(value) + ENTRY_OVERHEAD_BYTES;
    short_text member = short_format("%s %s %s %" PRId64, time_in_member(self->env->now).text,
                                     source_id, key, size);
    store_do(self->store, CHANNEL_RECORDS, OP_INDEX, "cache", member.text);
    store_put(self->store, which, replies_key(source_id).text, key, value);
    count_bytes(self, size);
}

void on_cache_put(cache *self, call *asked)
{
    const char *id = checked_source(self, asked);
    if (!id)
        return;
    const json_t *keys = call_field(asked, "keys");
    channel which = blob_channel(message_body_size(asked->body));
    size_t index;
    json_t *key;
    json_array_foreach (keys, index, key)
        put_reply(self, which, id, json_string_value(key), message_part(asked->body, index));
    /* Several keys at once are embeddings of the schema or the notes, which belong to no run. */
    const lease *held = dispatcher_lease_of(self->workers, &asked->from, asked->body);
    if (json_array_size(keys) == 1 && held && held->task && held->task->handlers->cached)
        held->task->handlers->cached(held->task, json_string_value(json_array_get(keys, 0)));
    reply(asked, NULL);
}

/* A large reply may still be on its way in bulk, behind a removal among the records. */
static void remove_reply(cache *self, const char *source_id, const char *key, bool may_be_large)
{
    store_do(self->store, CHANNEL_RECORDS, OP_REMOVE, replies_key(source_id).text, key);
    if (may_be_large)
        store_do(self->store, CHANNEL_BULK, OP_REMOVE, replies_key(source_id).text, key);
}

/* Two walks may read a member in the same batch. The next batch has removed it. */
static bool is_first_to_drop(cache *self, const char *member)
{
    if (self->dropped_in != store_batches_done(self->store))
        json_object_clear(self->dropped);
    self->dropped_in = store_batches_done(self->store);
    if (field(self->dropped, member))
        return false;
    field_set_flag(self->dropped, member, true);
    return true;
}

static void drop_entry(cache *self, const char *member, const cache_entry *entry)
{
    if (!is_first_to_drop(self, member))
        return;
    remove_reply(self, entry->source_id, entry->key,
                 blob_channel((size_t)entry->size) == CHANNEL_BULK);
    store_do(self->store, CHANNEL_RECORDS, OP_UNINDEX, "cache", member);
    count_bytes(self, -entry->size);
}

static bool visit_for_trim(void *state, const char *member)
{
    cache *self = state;
    cache_entry entry = parse_member(member);
    int64_t retention = self->env->config.retention;
    bool expired = retention > 0 && self->env->now - entry.stored > retention;
    if (!expired && !cache_is_too_large(self) && source_with_id(self->known, entry.source_id))
        return self->trim_is_thorough;
    drop_entry(self, member, &entry);
    return true;
}

static void finish_trim(void *state)
{
    cache *self = state;
    self->trimming = false;
    /* Then the index is empty. A crash of version 0.1.0 could leave the count too high. */
    if (cache_is_too_large(self) && !self->count_has_changed)
        ((total *)record_change(self->totals, ""))->bytes = 0;
}

bool cache_trim(cache *self, bool thorough)
{
    static const walk_recipe trim = {.visit = visit_for_trim, .finish = finish_trim};
    if (self->trimming)
        return false;
    self->trimming = true;
    self->trim_is_thorough = thorough;
    self->count_has_changed = false;
    walk_index(self->store, "cache", NULL, &trim, self);
    return true;
}

typedef struct {
    cache *owner;
    char source_id[SOURCE_ID_SIZE + 1];
    text_list keys;
    int64_t until;
} forgetting;

static bool visit_to_forget(void *state, const char *member)
{
    const forgetting *wanted = state;
    cache_entry entry = parse_member(member);
    if (entry.stored > wanted->until)
        return false;
    if (text_equal(entry.source_id, wanted->source_id) && text_list_has(&wanted->keys, entry.key))
        drop_entry(wanted->owner, member, &entry);
    return true;
}

static void forgetting_free(void *state)
{
    text_list_release(&((forgetting *)state)->keys);
    free(state);
}

/* The replies go with the deletion that asks for it. Their entries follow once they are found. */
void cache_forget(cache *self, const char *source_id, const text_list *keys, int64_t from,
                  int64_t until)
{
    static const walk_recipe forget = {visit_to_forget, forgetting_free, forgetting_free};
    if (keys->count == 0)
        return;
    for (size_t i = 0; i < keys->count; i++)
        remove_reply(self, source_id, keys->items[i], true);
    forgetting *wanted = NEW(forgetting);
    wanted->owner = self;
    wanted->until = until;
    SET_CHARS(wanted->source_id, source_id);
    text_list_copy(&wanted->keys, keys);
    walk_index(self->store, "cache", time_in_member(from).text, &forget, wanted);
}

void cache_forget_source(cache *self, const char *source_id)
{
    for (channel which = 0; which < CHANNEL_COUNT; which++)
        store_do(self->store, which, OP_DELETE, replies_key(source_id).text, NULL);
}
