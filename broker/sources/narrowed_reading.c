/* Reads a narrowed source. An executor reads the catalog under the grants, as it would for a source
 * with those lists and that role, and a planner then sifts the notes against that catalog. */
#include "broker/sources/narrowed.h"

enum { RETRY_STALE_AFTER = 60 * SECOND };

typedef struct {
    sources *owner;
    char id[SOURCE_ID_SIZE + 1];
    source found;                       /* what the worker gave: only documents and counts */
    char notes_given[VERSION_SIZE + 1]; /* the whole's, for a sifting */
    json_t *warnings;
} reading;

static void reading_free(void *state)
{
    json_decref(((reading *)state)->warnings);
    free(state);
}

narrowed *narrowed_with_id(const sources *self, const char *id)
{
    return id ? zhashx_lookup(self->narrowed_by_id, id) : NULL;
}

bool narrowed_is_current(const narrowed *self)
{
    return self->seen.catalog.version[0] &&
           text_equal(self->sifted_catalog, self->seen.catalog.version) &&
           text_equal(self->sifted_notes, self->seen.whole->notes.version);
}

/* The narrowed source that a worker's result is for. NULL, after freeing the reading, when it has
 * been dropped meanwhile or the worker failed. */
static narrowed *subject_of(reading *done, const failure *error)
{
    narrowed *read = narrowed_with_id(done->owner, done->id);
    if (read && !error)
        return read;
    if (read) {
        read->is_busy = false;
        read->trouble = failure_copy(error);
        done->owner->any_troubled = true;
    }
    reading_free(done);
    return NULL;
}

/* The same once its documents are stored. They go if it has gone. */
static narrowed *subject_of_stored(reading *done)
{
    if (!narrowed_with_id(done->owner, done->id))
        store_do(done->owner->store, CHANNEL_RECORDS, OP_DELETE, documents_key(done->id).text,
                 NULL);
    return subject_of(done, NULL);
}

static void go_on(reading *done, narrowed *read)
{
    sources *self = done->owner;
    reading_free(done);
    record_touch(read);
    read->is_busy = false;
    narrowed_advance(self, read);
    if (!narrowed_is_current(read))
        return;
    call_list waiting = TAILQ_HEAD_INITIALIZER(waiting);
    TAILQ_CONCAT(&waiting, &read->waiting, waiting);
    self->watcher(self->watcher_context, read->whole_id, NULL, NULL);
    calls_route_again(&waiting);
}

static void on_catalog_stored(void *state, findings found)
{
    (void)found;
    reading *done = state;
    narrowed *read = subject_of_stored(done);
    if (!read)
        return;
    storage *store = done->owner->store;
    source *seen = &read->seen;
    short_text key = documents_key(seen->id);
    document_commit(store, key.text, "catalog", &seen->catalog, &done->found.catalog);
    document_commit(store, key.text, "schema", &seen->schema, &done->found.schema);
    document_commit(store, key.text, "names", &seen->names, &done->found.names);
    seen->table_count = done->found.table_count;
    seen->by_person = done->found.by_person;
    seen->refreshed = seen->refresh_began;
    json_decref(read->warnings);
    read->warnings = json_incref(done->warnings);
    go_on(done, read);
}

static void on_connected(void *state, const message *result, const failure *error)
{
    reading *done = state;
    failure outage;
    if (error && failure_is_outage(error)) {
        fail(&outage, KIND_SOURCE_UNAVAILABLE, "%s", error->message);
        error = &outage;
    }
    if (!subject_of(done, error))
        return;
    storage *store = done->owner->store;
    short_text key = documents_key(done->id);
    done->found.catalog = document_write(store, key.text, "catalog", message_part(result, 0));
    done->found.schema = document_write(store, key.text, "schema", message_part(result, 1));
    if (bytes_size(message_part(result, 2)) > 0)
        done->found.names = document_write(store, key.text, "names", message_part(result, 2));
    done->found.table_count = field_integer(result->head, "table_count", 0);
    done->found.by_person = field_flag(result->head, "by_person");
    done->warnings = json_incref(field(result->head, "warnings"));
    store_then(store, CHANNEL_BULK, (continuation){on_catalog_stored, done, reading_free});
}

static void take_notes(storage *store, narrowed *read, const document *sifted, const char *from)
{
    document_commit(store, documents_key(read->seen.id).text, "notes", &read->seen.notes, sifted);
    SET_CHARS(read->sifted_notes, from);
    SET_CHARS(read->sifted_catalog, read->seen.catalog.version);
    record_touch(read);
}

static void on_notes_stored(void *state, findings found)
{
    (void)found;
    reading *done = state;
    narrowed *read = subject_of_stored(done);
    if (!read)
        return;
    take_notes(done->owner->store, read, &done->found.notes, done->notes_given);
    go_on(done, read);
}

static void on_sifted(void *state, const message *result, const failure *error)
{
    reading *done = state;
    if (!subject_of(done, error))
        return;
    storage *store = done->owner->store;
    if (bytes_size(message_part(result, 0)) > 0)
        done->found.notes =
            document_write(store, documents_key(done->id).text, "notes", message_part(result, 0));
    store_then(store, CHANNEL_BULK, (continuation){on_notes_stored, done, reading_free});
}

static void start(sources *self, narrowed *read, errand_order order)
{
    reading *begun = NEW(reading);
    begun->owner = self;
    SET_CHARS(begun->id, read->seen.id);
    SET_CHARS(begun->notes_given, read->seen.whole->notes.version);
    read->is_busy = true;
    order.task.needs_grants = true;
    order.state = begun;
    order.abandon = reading_free;
    errand_start(self->runner, order);
}

static void read_catalog(sources *self, narrowed *read)
{
    source *seen = &read->seen;
    seen->refresh_began = self->env->now;
    json_t *fields =
        json_pack("{sosb}", "source", source_for_worker(seen, ROLE_EXECUTOR), "any_path", true);
    start(self, read,
          (errand_order){source_task(seen, ROLE_EXECUTOR, "connect"), fields,
                         .finish = on_connected});
}

static void sift_notes(sources *self, narrowed *read)
{
    const source *seen = &read->seen;
    json_t *fields = json_pack("{soso}", "source", source_for_worker(seen, ROLE_PLANNER), "whole",
                               source_for_worker(seen->whole, ROLE_PLANNER));
    start(self, read,
          (errand_order){source_task(seen, ROLE_PLANNER, "sift"), fields, .finish = on_sifted});
}

/* The whole source has been read again since. Until this one has too, it serves as it is. */
static bool is_stale(const sources *self, const source *seen)
{
    bool has_just_failed = seen->refresh_began > seen->refreshed &&
                           self->env->now - seen->refresh_began < RETRY_STALE_AFTER;
    return seen->refreshed < seen->whole->refreshed && !has_just_failed && !seen->whole->is_paused;
}

void narrowed_advance(sources *self, narrowed *read)
{
    if (read->is_busy || read->trouble)
        return;
    if (!read->seen.catalog.version[0]) {
        read_catalog(self, read);
    } else if (narrowed_is_current(read)) {
        if (is_stale(self, &read->seen))
            read_catalog(self, read);
    } else if (read->seen.whole->notes.version[0]) {
        sift_notes(self, read);
    } else {
        take_notes(self->store, read, &(document){0}, "");
    }
}
