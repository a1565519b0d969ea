/* Takes a removed database's rows out of the stored evaluation. The database's name is stored with
 * the removal, so a broker that takes over finishes the work. Meanwhile the report is not shown. */
#include "broker/accounts/state.h"
#include "broker/store/blobs.h"
#include <stdlib.h>
#include <strings.h>

typedef struct {
    accounts *owner;
    char tenant[NAME_MAX_BYTES + 1];
    document read;
    size_t name_count; /* of those that it deals with */
    document written;
} purge;

static bool is_about(const json_t *item, const text_list *names)
{
    const char *db = field_text(item, "db");
    for (size_t i = 0; db && i < names->count; i++)
        if (strcasecmp(db, names->items[i]) == 0)
            return true;
    return false;
}

/* From each of its lists: the rows, and the questions that were skipped. False if it had none. */
static bool drop_rows(json_t *content, const text_list *names)
{
    json_auto_t *removed = json_array();
    json_array_extend(removed, field(content, "removed_databases"));
    json_auto_t *seen = json_object();
    const char *name;
    json_t *list;
    json_object_foreach (content, name, list) {
        for (size_t i = json_array_size(list); i-- > 0;) {
            json_t *item = json_array_get(list, i);
            if (!is_about(item, names))
                continue;
            if (!field(seen, field_text(item, "db")))
                json_array_append(removed, field(item, "db"));
            field_set_flag(seen, field_text(item, "db"), true);
            json_array_remove(list, i);
        }
    }
    field_set(content, "removed_databases", removed);
    return json_object_size(seen) > 0;
}

/* NULL when it has been replaced or removed, or another database has gone, since the purge began.
 * Whoever did that has started what is needed. */
static report *unchanged_report(const purge *self)
{
    report *found = record_find(self->owner->reports, self->tenant);
    return found && text_equal(found->stored.version, self->read.version) &&
                   found->stale.count == self->name_count
               ? found
               : NULL;
}

static void conclude(purge *self, report *purged)
{
    if (purged) {
        record_touch(purged);
        text_list_release(&purged->stale);
    }
    /* A call that must wait on goes back into the list. */
    call_list waiting = TAILQ_HEAD_INITIALIZER(waiting);
    TAILQ_CONCAT(&waiting, &self->owner->report_readers, waiting);
    free(self);
    calls_route_again(&waiting);
}

static void on_written(void *state, findings found)
{
    (void)found;
    purge *self = state;
    storage *store = self->owner->store;
    short_text key = report_key(self->tenant);
    report *purged = unchanged_report(self);
    const report *present = record_find(self->owner->reports, self->tenant);
    if (purged)
        document_commit(store, key.text, "report", &purged->stored, &self->written);
    else
        document_abandon(store, key.text, "report", present ? &present->stored : NULL,
                         &self->written);
    conclude(self, purged);
}

static void on_read(void *state, findings found)
{
    purge *self = state;
    report *purged = unchanged_report(self);
    AUTO_BYTES bytes *text = purged ? blob_join(found) : NULL;
    json_auto_t *content = json_loadb(bytes_data(text), bytes_size(text), JSON_ALLOW_NUL, NULL);
    if (!content || !drop_rows(content, &purged->stale)) {
        conclude(self, purged);
        return;
    }
    buffer rest = {0};
    json_append(&rest, content);
    AUTO_BYTES bytes *kept = bytes_from_buffer(&rest);
    storage *store = self->owner->store;
    self->written = document_write(store, report_key(self->tenant).text, "report", kept);
    store_then(store, CHANNEL_BULK, (continuation){on_written, self, free});
}

static void begin_purge(accounts *owner, const report *stale)
{
    purge *self = NEW(purge);
    *self = (purge){.owner = owner, .read = stale->stored, .name_count = stale->stale.count};
    SET_CHARS(self->tenant, record_name(stale));
    size_t size = (size_t)self->read.size;
    blob_get(owner->store, report_key(self->tenant).text,
             document_blob_name("report", &self->read).text, size);
    store_then(owner->store, blob_channel(size), (continuation){on_read, self, free});
}

void report_forget_database(accounts *self, const char *tenant_name, const char *name)
{
    report *stale = record_find(self->reports, tenant_name);
    if (!stale)
        return;
    record_touch(stale);
    text_list_add(&stale->stale, name);
    begin_purge(self, stale);
}

void reports_resume_purges(accounts *self)
{
    AUTO_RECORDS record_list all = records_under(self->reports, "");
    for (size_t i = 0; i < all.count; i++)
        if (((const report *)all.items[i])->stale.count > 0)
            begin_purge(self, all.items[i]);
}
