/* All the sources together: opening and listing them, and removing one. */
#include "broker/queue/outages.h"
#include "broker/sources/narrowed.h"

enum { SIBLINGS_MAX = 32 };

sources *sources_new(broker_env *env, storage *store, records *kept, accounts *owners,
                     dispatcher *workers, errands *runner)
{
    sources *self = NEW(sources);
    *self = (sources){env,
                      store,
                      owners,
                      workers,
                      runner,
                      .by_name = records_open(kept, "source:", &source_shape),
                      .by_id = zhashx_new(),
                      .books = records_open(kept, "grants:", &grant_book_shape),
                      .narrowed = records_open(kept, "narrowed:", &narrowed_shape),
                      .narrowed_by_id = zhashx_new()};
    return self;
}

void sources_destroy(sources **self)
{
    narrowed_close(*self);
    zhashx_destroy(&(*self)->by_id);
    free(*self);
    *self = NULL;
}

void sources_open(sources *self)
{
    AUTO_RECORDS record_list all = records_under(self->by_name, "");
    failure unread;
    fail(&unread, KIND_EXECUTION_FAILED, "its schema has not been read since its options changed");
    for (size_t i = 0; i < all.count; i++) {
        source *each = all.items[i];
        zhashx_insert(self->by_id, each->id, each);
        if (each->is_paused)
            outage_set_paused(self->workers, each->id, true);
        if (each->is_unread)
            outage_begin(self->workers, each->id, &unread);
    }
    narrowed_open(self);
}

json_t *source_siblings(const sources *self, const identity *who, const source *subject)
{
    AUTO_RECORDS record_list own = sources_of(self, subject->tenant);
    json_t *siblings = json_array();
    for (size_t i = 0; i < own.count && json_array_size(siblings) < SIBLINGS_MAX; i++) {
        const source *each = source_if_ready(self, who, own.items[i]);
        if (each && own.items[i] != source_whole(subject) && each->notes.version[0])
            json_array_append_new(siblings, source_for_worker(each, ROLE_PLANNER));
    }
    return siblings;
}

/* The list does not wait for a schema to be read under the caller's grants. */
static json_t *listed_view(sources *self, const source *whole, const identity *who)
{
    AUTO_ACCESS source_access held;
    failure ignored;
    const source *seen = NULL;
    if (access_of(self, who, whole, &held, &ignored)) {
        source_prepare(self, &held);
        seen = source_under(self, &held);
    }
    json_t *view = source_view(self, seen ? seen : whole, who);
    if (!seen)
        field_set(view, "table_count", NULL);
    return view;
}

void on_source_list(sources *self, call *asked)
{
    AUTO_RECORDS record_list own = sources_open_to(self, &asked->who);
    json_t *views = json_array();
    for (size_t i = 0; i < own.count; i++) {
        const source *each = own.items[i];
        json_t *view = listed_view(self, each, &asked->who);
        if (asked->who.owner && asked->who.admin && call_flag(asked, "seals"))
            field_set_text(view, "sealed_by",
                           !each->secret     ? ""
                           : each->sealed_by ? each->sealed_by
                                             : "unknown");
        json_array_append_new(views, view);
    }
    reply(asked, json_pack("{so}", "sources", views));
}

void source_remove(sources *self, source *removed)
{
    store_do(self->store, CHANNEL_RECORDS, OP_DELETE, documents_key(removed->id).text, NULL);
    outage_forget(self->workers, removed->id);
    char id[SOURCE_ID_SIZE + 1];
    SET_CHARS(id, removed->id);
    zhashx_delete(self->by_id, id);
    record_remove(removed);
    record_remove(record_find(self->books, id));
    narrowed_drop_all(self, id);
}
