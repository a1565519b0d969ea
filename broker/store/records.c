#include "broker/store/records.h"
#include "broker/base/names.h"
#include "common/text.h"
#include "proto/pack.h"
#include <assert.h>
#include <czmq.h>
#include <stdalign.h>

/* Format 1 laid these records out in the same way. */
enum { RECORD_FORMAT = 2 };

typedef struct entry {
    TAILQ_ENTRY(entry) in_changed;
    bool changed;
    record_set *set;
    char *stored_name; /* with the prefix */
    alignas(max_align_t) char value[];
} entry;

struct record_set {
    records *owner;
    const char *prefix;
    const shape *shape;
    zhashx_t *entries;
};

struct records {
    const broker_env *env;
    storage *store;
    LIST_OF(record_set *) sets;
    TAILQ_HEAD(, entry) changed;
};

static entry *entry_of(const void *record)
{
    return (entry *)((const char *)record - offsetof(entry, value));
}

static void entry_destroy(void **handle)
{
    entry *ended = *handle;
    if (ended->changed)
        TAILQ_REMOVE(&ended->set->owner->changed, ended, in_changed);
    shape_release(ended->set->shape, ended->value);
    free(ended->stored_name);
    free(ended);
    *handle = NULL;
}

static entry *entry_new(record_set *set, const char *name)
{
    entry *made = memory_new(1, sizeof *made + set->shape->size);
    made->set = set;
    made->stored_name = text_format("%s%s", set->prefix, name);
    shape_init(set->shape, made->value);
    zhashx_insert(set->entries, name, made);
    return made;
}

records *records_new(const broker_env *env, storage *store)
{
    records *self = NEW(records);
    self->env = env;
    self->store = store;
    TAILQ_INIT(&self->changed);
    return self;
}

void records_destroy(records **self)
{
    for (size_t i = 0; i < (*self)->sets.count; i++) {
        zhashx_destroy(&(*self)->sets.items[i]->entries);
        free((*self)->sets.items[i]);
    }
    free((void *)(*self)->sets.items);
    free(*self);
    *self = NULL;
}

record_set *records_open(records *self, const char *prefix, const shape *of)
{
    record_set *set = NEW(record_set);
    *set = (record_set){self, prefix, of, zhashx_new()};
    zhashx_set_destructor(set->entries, entry_destroy);
    *LIST_ADD(&self->sets) = set;
    return set;
}

static void load_record(records *self, const char *stored_name, const json_t *stored)
{
    for (size_t i = 0; i < self->sets.count; i++) {
        record_set *set = self->sets.items[i];
        if (text_starts_with(stored_name, set->prefix))
            shape_decode(set->shape, stored,
                         entry_new(set, stored_name + strlen(set->prefix))->value,
                         (shape_rules){.lenient = true}, NULL);
    }
}

bool records_load(records *self, findings names_and_values, failure *why)
{
    for (size_t i = 0; i + 1 < names_and_values.count; i += 2) {
        const bytes *stored_name = names_and_values.values[i];
        const bytes *value = names_and_values.values[i + 1];
        AUTO_FREE char *name = text_copy_size(bytes_data(stored_name), bytes_size(stored_name));
        json_auto_t *stored = unpack_document(bytes_data(value), bytes_size(value), why);
        if (field_integer(stored, "v", 0) > RECORD_FORMAT)
            return fail(why, KIND_INVALID_REQUEST,
                        "the data in Redis was written by a newer askq: this one reads format %d",
                        RECORD_FORMAT);
        if (stored)
            load_record(self, name, stored);
        else
            env_log(self->env, LEVEL_ERROR, NULL, "the stored record %s is damaged: %s", name,
                    why->message);
    }
    return true;
}

void records_write_changed(records *self)
{
    for (entry *first; (first = TAILQ_FIRST(&self->changed));) {
        TAILQ_REMOVE(&self->changed, first, in_changed);
        first->changed = false;
        json_auto_t *stored = shape_to_json(first->set->shape, first->value);
        field_set_integer(stored, "v", RECORD_FORMAT);
        AUTO_BYTES bytes *packed = pack_document(stored);
        store_put(self->store, CHANNEL_RECORDS, "records", first->stored_name, packed);
    }
}

void *record_find(const record_set *set, const char *name)
{
    entry *found = name ? zhashx_lookup(set->entries, name) : NULL;
    return found ? found->value : NULL;
}

void record_touch(void *record)
{
    entry *touched = entry_of(record);
    records *owner = touched->set->owner;
    if (!touched->changed)
        TAILQ_INSERT_TAIL(&owner->changed, touched, in_changed);
    touched->changed = true;
    store_expect_write(owner->store);
}

void *record_change(record_set *set, const char *name)
{
    assert(name);
    void *record = record_find(set, name);
    if (!record)
        record = entry_new(set, name)->value;
    record_touch(record);
    return record;
}

const char *record_name(const void *record)
{
    return entry_of(record)->stored_name + strlen(entry_of(record)->set->prefix);
}

void record_remove(void *record)
{
    if (!record)
        return;
    const entry *removed = entry_of(record);
    store_do(removed->set->owner->store, CHANNEL_RECORDS, OP_REMOVE, "records",
             removed->stored_name);
    AUTO_FREE char *name = text_copy(record_name(record));
    zhashx_delete(removed->set->entries, name);
}

void records_remove_under(record_set *set, const char *beginning)
{
    AUTO_RECORDS record_list found = records_under(set, beginning);
    for (size_t i = 0; i < found.count; i++)
        record_remove(found.items[i]);
}

size_t records_count(const record_set *set)
{
    return zhashx_size(set->entries);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(record_name(*(void *const *)left), record_name(*(void *const *)right));
}

record_list records_under(const record_set *set, const char *beginning)
{
    record_list found = {0};
    for (entry *each = zhashx_first(set->entries); each; each = zhashx_next(set->entries))
        if (text_starts_with(record_name(each->value), beginning))
            *LIST_ADD(&found) = each->value;
    if (found.count > 1)
        qsort((void *)found.items, found.count, sizeof *found.items, compare_names);
    return found;
}

void record_list_release(record_list *self)
{
    free((void *)self->items);
    *self = (record_list){0};
}
