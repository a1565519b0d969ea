/* Finding, showing and removing sources. */
#include "broker/core/sources.h"
#include "broker/core/active.h"
#include "broker/core/handlers.h"
#include "common/clock.h"

enum { NAMES_IN_HINT_MAX = 10, SIBLINGS_MAX = 32 };

static void append_names(buffer *out, json_t *sources)
{
    size_t listed = 0;
    const char *key;
    json_t *each;
    json_object_foreach (sources, key, each) {
        if (listed++ == NAMES_IN_HINT_MAX) {
            buffer_append_text(out, " and more");
            return;
        }
        buffer_printf(out, "%s%s", listed > 1 ? ", " : "", field_text(each, "name"));
    }
}

json_t *source_named(broker *self, const request *asked, const char *name, failure *why)
{
    json_t *source = name ? record_find(self, "source:%s:%s", asked->tenant, name) : NULL;
    if (source)
        return source;
    json_auto_t *sources = records_under(self, "source:%s:", asked->tenant);
    AUTO_BUFFER buffer hint = {0};
    buffer_append_text(&hint, json_object_size(sources) ? "the databases are "
                                                        : "add one with `askq db add`");
    append_names(&hint, sources);
    fail(why, KIND_NOT_FOUND, "there is no database named %.100s; %s", name ? name : "so",
         hint.data);
    return NULL;
}

json_t *source_requested(broker *self, request *asked)
{
    failure why;
    json_t *source = source_named(self, asked, request_text(asked, "name"), &why);
    if (!source)
        refuse_with(self, asked, &why);
    return source;
}

json_t *source_view(const json_t *source, const request *asked)
{
    static const char *const for_all[] = {"name", "dialect", "table_count", NULL};
    json_t *view = json_object();
    fields_copy(view, source, for_all);
    field_set_text(view, "refreshed_at",
                   clock_format(field_integer(source, "refreshed_us", 0)).text);
    json_t *options = asked->admin ? json_copy(field(source, "options")) : json_object();
    field_set_text(options, "privacy",
                   field_text_or(field(source, "options"), "privacy", "results"));
    json_object_set_new(view, "options", options);
    if (asked->admin)
        field_set(view, "target", field(source, "target"));
    return view;
}

json_t *source_for_worker(const json_t *source, role which)
{
    static const char *const for_both[] = {"id",      "revision", "name",  "dialect",
                                           "options", "catalog",  "notes", NULL};
    static const char *const for_executor[] = {"target", "secret", NULL};
    json_t *view = json_object();
    fields_copy(view, source, for_both);
    if (which == ROLE_EXECUTOR)
        fields_copy(view, source, for_executor);
    return view;
}

json_t *source_siblings(broker *self, const json_t *source)
{
    json_t *siblings = json_array();
    const char *id;
    json_t *each;
    json_object_foreach (self->sources_by_id, id, each) {
        if (each != source && field(each, "notes") && json_array_size(siblings) < SIBLINGS_MAX &&
            json_equal(field(each, "tenant"), field(source, "tenant")))
            json_array_append_new(siblings, source_for_worker(each, ROLE_PLANNER));
    }
    return siblings;
}

void on_source_list(broker *self, request *asked)
{
    json_auto_t *sources = records_under(self, "source:%s:", asked->tenant);
    reply(self, asked, json_pack("{so}", "sources", records_view(sources, asked, source_view)));
}

void source_remove(broker *self, json_t *source)
{
    json_auto_t *kept = json_incref(source);
    const char *id = field_text(kept, "id");
    const char *tenant = field_text(kept, "tenant");
    zlistx_t *runs = zhashx_values(self->runs);
    for (active_run *each = zlistx_first(runs); each; each = zlistx_next(runs)) {
        if (each->source != source)
            continue;
        run_entry entry = run_entry_of(each->run);
        active_discard(self, each, "the run's database was removed");
        run_erase(self, tenant, &entry);
    }
    zlistx_destroy(&runs);
    store_do(self, CHANNEL_RECORDS, OP_DELETE, documents_key(id).text, NULL);
    store_do(self, CHANNEL_RECORDS, OP_DELETE, short_format("cache/%s", id).text, NULL);
    record_remove(self, "source:%s:%s", tenant, field_text(kept, "name"));
    json_object_del(self->sources_by_id, id);
    json_object_del(self->refreshing, id);
    sweep_after_removal(self, tenant);
}

void on_source_remove(broker *self, request *asked)
{
    json_t *source = source_requested(self, asked);
    if (!source)
        return;
    source_remove(self, source);
    reply(self, asked, NULL);
}
