/* Finding and showing sources. */
#include "broker/queue/outages.h"
#include "broker/sources/grant_book.h"
#include "common/clock.h"
#include "proto/dialect.h"

enum { NAMES_IN_HINT_MAX = 10 };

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
    {"by_person", AS_FLAG(source, by_person)},
    {"paused", AS_FLAG(source, is_paused)},
    {"unread", AS_FLAG(source, is_unread)},
    {"sealed_by", AS_TEXT(source, sealed_by)},
    {"warnings", AS_JSON(source, warnings)},
    {"notes", AS_CHARS(source, notes.version)},
    {"notes_bytes", AS_INTEGER(source, notes.size)},
};
const shape source_shape = {SHAPE_OF(source, source_fields)};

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

record_list sources_open_to(const sources *self, const identity *who)
{
    record_list own = sources_of(self, who->tenant);
    size_t kept = 0;
    for (size_t i = 0; i < own.count; i++)
        if (source_admits(self, who, own.items[i]))
            own.items[kept++] = own.items[i];
    own.count = kept;
    return own;
}

/* One that is not granted looks like one that does not exist. */
source *source_named(const sources *self, const identity *who, const char *name, failure *why)
{
    source *found =
        name ? record_find(self->by_name, source_record_name(who->tenant, name).text) : NULL;
    if (found && source_admits(self, who, found))
        return found;
    AUTO_RECORDS record_list others = sources_open_to(self, who);
    AUTO_BUFFER buffer hint = {0};
    if (others.count > 0)
        buffer_append_text(&hint, "the databases are ");
    else
        buffer_append_text(&hint,
                           who->admin ? "add one with `askq db add`" : "none is open to you");
    append_names(&hint, &others);
    if (!who->admin)
        buffer_append_text(&hint, ". For another, ask an admin for a grant");
    fail(why, KIND_NOT_FOUND, "there is no database named %.100s; %s", name ? name : "so",
         hint.data);
    return NULL;
}

source *source_requested(const sources *self, call *asked)
{
    failure why;
    source *found = source_named(self, &asked->who, call_text(asked, "name"), &why);
    if (!found) {
        refuse_with(asked, &why);
    } else if (!asked->who.admin && source_is_closed(self, found)) {
        refuse(asked, KIND_UNAUTHORIZED,
               "%s needs the right to read all of %s, and %s has only a grant on it",
               message_type(asked->body), found->name, asked->who.user);
        found = NULL;
    }
    return found;
}

const source *source_whole(const source *self)
{
    return self->whole ? self->whole : self;
}

json_t *source_view(const sources *self, const source *shown, const identity *who)
{
    json_t *view = json_object();
    const source *whole = source_whole(shown);
    const char *state = outage_is_on(self->workers, whole->id) ? "unavailable" : "available";
    field_set_text(view, "name", shown->name);
    field_set_text(view, "dialect", shown->dialect);
    field_set_text(view, "state", whole->is_paused ? "paused" : state);
    field_set_integer(view, "table_count", shown->table_count);
    field_set_text(view, "refreshed_at", clock_format(shown->refreshed).text);
    json_t *options =
        who->admin ? shape_to_json(&source_options_shape, &shown->options) : json_object();
    field_set_text(options, "privacy", privacy_level_names[shown->options.privacy]);
    json_object_set_new(view, "options", options);
    if (who->admin && shown->warnings)
        field_set(view, "warnings", shown->warnings);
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
    /* Grants share their source's lane, and so its caps and its outages. */
    const source *whole = source_whole(subject);
    return (task){
        .kind = kind,
        .role = which,
        .tenant = whole->tenant,
        .source_id = whole->id,
        .options = &whole->options,
        .ability = which == ROLE_EXECUTOR ? ability_for(whole) : NULL,
        .needs_grants = which == ROLE_EXECUTOR && (subject->whole || subject->by_person),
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
        .target = which == ROLE_EXECUTOR ? source_whole(subject)->target : NULL,
        .secret = which == ROLE_EXECUTOR ? source_whole(subject)->secret : NULL,
    };
    return shape_to_json(&source_info_shape, &borrowed);
}

/* The owner is no person whom a model could find in the data. */
void task_add_asker(json_t *head, const identity *who, role which)
{
    if (which == ROLE_EXECUTOR || (which == ROLE_PLANNER && !(who->owner && who->admin)))
        json_object_set_new(head, "asker", identity_for_worker(who));
}
