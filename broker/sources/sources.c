/* Finding, showing and removing sources. */
#include "broker/queue/outages.h"
#include "broker/sources/state.h"
#include "common/clock.h"
#include "proto/dialect.h"

enum { NAMES_IN_HINT_MAX = 10, SIBLINGS_MAX = 32 };

static const shape_field source_fields[] = {
    {"id", AS_CHARS(source, id)},
    {"tenant", AS_CHARS(source, tenant)},
    {"name", AS_CHARS(source, name)},
    {"revision", AS_INTEGER(source, revision)},
    {"dialect", AS_TEXT(source, dialect)},
    {"target", AS_TEXT(source, target)},
    {"secret", AS_TEXT(source, secret)},
    {"options", AS_STRUCT(source, options, source_options_shape)},
    {"table_count", AS_INTEGER(source, table_count)},
    {"refreshed_us", AS_INTEGER(source, refreshed)},
    {"catalog", AS_CHARS(source, catalog.version)},
    {"catalog_bytes", AS_INTEGER(source, catalog.size)},
    {"schema", AS_CHARS(source, schema.version)},
    {"schema_bytes", AS_INTEGER(source, schema.size)},
    {"names", AS_CHARS(source, names.version)},
    {"names_bytes", AS_INTEGER(source, names.size)},
    {"paused", AS_FLAG(source, is_paused)},
    {"unread", AS_FLAG(source, is_unread)},
    {"sealed_by", AS_TEXT(source, sealed_by)},
    {"notes", AS_CHARS(source, notes.version)},
    {"notes_bytes", AS_INTEGER(source, notes.size)},
};
const shape source_shape = {SHAPE_OF(source, source_fields)};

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
                      .by_id = zhashx_new()};
    return self;
}

void sources_destroy(sources **self)
{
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
}

short_text source_record_name(const char *tenant_name, const char *name)
{
    return short_join(tenant_name, ':', name);
}

short_text documents_key(const char *source_id)
{
    return short_join("documents", '/', source_id);
}

source *source_with_id(const sources *self, const char *id)
{
    return id ? zhashx_lookup(self->by_id, id) : NULL;
}

record_list sources_of(const sources *self, const char *tenant_name)
{
    return records_under(self->by_name, source_record_name(tenant_name, "").text);
}

size_t sources_count(const sources *self)
{
    return zhashx_size(self->by_id);
}

int64_t sources_count_of(const sources *self, const char *tenant_name)
{
    AUTO_RECORDS record_list own = sources_of(self, tenant_name);
    return (int64_t)own.count;
}

static void append_names(buffer *out, const record_list *listed)
{
    for (size_t i = 0; i < listed->count && i < NAMES_IN_HINT_MAX; i++)
        buffer_printf(out, "%s%s", i > 0 ? ", " : "", ((const source *)listed->items[i])->name);
    if (listed->count > NAMES_IN_HINT_MAX)
        buffer_append_text(out, " and more");
}

source *source_named(const sources *self, const char *tenant_name, const char *name, failure *why)
{
    source *found =
        name ? record_find(self->by_name, source_record_name(tenant_name, name).text) : NULL;
    if (found)
        return found;
    AUTO_RECORDS record_list others = sources_of(self, tenant_name);
    AUTO_BUFFER buffer hint = {0};
    buffer_append_text(&hint, others.count ? "the databases are " : "add one with `askq db add`");
    append_names(&hint, &others);
    fail(why, KIND_NOT_FOUND, "there is no database named %.100s; %s", name ? name : "so",
         hint.data);
    return NULL;
}

source *source_requested(const sources *self, call *asked)
{
    failure why;
    source *found = source_named(self, asked->who.tenant, call_text(asked, "name"), &why);
    if (!found)
        refuse_with(asked, &why);
    return found;
}

json_t *source_view(const sources *self, const source *shown, const identity *who)
{
    json_t *view = json_object();
    const char *state = outage_is_on(self->workers, shown->id) ? "unavailable" : "available";
    field_set_text(view, "name", shown->name);
    field_set_text(view, "dialect", shown->dialect);
    field_set_text(view, "state", shown->is_paused ? "paused" : state);
    field_set_integer(view, "table_count", shown->table_count);
    field_set_text(view, "refreshed_at", clock_format(shown->refreshed).text);
    json_t *options =
        who->admin ? shape_to_json(&source_options_shape, &shown->options) : json_object();
    field_set_text(options, "privacy", privacy_level_names[shown->options.privacy]);
    json_object_set_new(view, "options", options);
    if (who->admin)
        field_set_text(view, "target", shown->target);
    return view;
}

/* A new source has no dialect until an executor has connected, but its target tells. */
static const char *ability_for(const source *subject)
{
    failure why;
    const dialect *spoken = subject->dialect ? dialect_find(subject->dialect)
                                             : dialect_of_target(subject->target, &why);
    return spoken && !spoken->needs_no_ability ? spoken->name : NULL;
}

task source_task(const source *subject, role which, const char *kind)
{
    return (task){
        .kind = kind,
        .role = which,
        .tenant = subject->tenant,
        .source_id = subject->id,
        .options = &subject->options,
        .ability = which == ROLE_EXECUTOR ? ability_for(subject) : NULL,
    };
}

static char *version_or_none(const document *named)
{
    return named->version[0] ? (char *)named->version : NULL;
}

json_t *source_for_worker(const source *subject, role which)
{
    const source_info borrowed = {
        .id = (char *)subject->id,
        .revision = subject->revision,
        .name = (char *)subject->name,
        .dialect = subject->dialect,
        .options = subject->options,
        .catalog = version_or_none(&subject->catalog),
        .notes = version_or_none(&subject->notes),
        .names = which == ROLE_PLANNER ? version_or_none(&subject->names) : NULL,
        .target = which == ROLE_EXECUTOR ? subject->target : NULL,
        .secret = which == ROLE_EXECUTOR ? subject->secret : NULL,
    };
    return shape_to_json(&source_info_shape, &borrowed);
}

json_t *source_siblings(const sources *self, const source *subject)
{
    AUTO_RECORDS record_list own = sources_of(self, subject->tenant);
    json_t *siblings = json_array();
    for (size_t i = 0; i < own.count && json_array_size(siblings) < SIBLINGS_MAX; i++) {
        const source *each = own.items[i];
        if (each != subject && each->notes.version[0])
            json_array_append_new(siblings, source_for_worker(each, ROLE_PLANNER));
    }
    return siblings;
}

void on_source_list(sources *self, call *asked)
{
    AUTO_RECORDS record_list own = sources_of(self, asked->who.tenant);
    json_t *views = json_array();
    for (size_t i = 0; i < own.count; i++) {
        const source *each = own.items[i];
        json_t *view = source_view(self, each, &asked->who);
        if (asked->who.owner && call_flag(asked, "seals"))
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
    zhashx_delete(self->by_id, removed->id);
    record_remove(removed);
}
