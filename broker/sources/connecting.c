/* Adding, changing and refreshing a source. An executor tries a draft of the record and reads the
 * schema; only then is anything stored. A password passes through unstored and unlogged. */
#include "broker/queue/outages.h"
#include "broker/sources/narrowed.h"
#include "proto/catalog.h"

typedef struct {
    sources *owner;
    call *asker;           /* NULL for a refresh in the background */
    int64_t base_revision; /* of the source that it changes; 0 for a new one */
    int64_t began;
    source wanted;
    json_t *warnings;
    bool is_try;     /* of a source that is away */
    failure *outage; /* that kept the executor from trying a change, or NULL */
} draft;

/* `base` is NULL for a new source. */
static draft *draft_new(sources *self, call *asker, const source *base)
{
    draft *made = NEW(draft);
    *made = (draft){.owner = self,
                    .asker = asker,
                    .base_revision = base ? base->revision : 0,
                    .began = self->env->now,
                    .warnings = json_array()};
    if (base)
        shape_copy(&source_shape, &made->wanted, base);
    else
        shape_init(&source_shape, &made->wanted);
    return made;
}

static void draft_free(void *state)
{
    draft *ended = state;
    shape_release(&source_shape, &ended->wanted);
    json_decref(ended->warnings);
    free(ended->outage);
    free(ended);
}

static void draft_refuse(draft *refused, const failure *why)
{
    /* Whatever the cause, no question can be planned from an empty catalog. */
    if (refused->is_try) {
        failure still_away = *why;
        still_away.cause = CAUSE_UNREACHABLE;
        outage_tried(refused->owner->workers, refused->wanted.id, &still_away);
    }
    if (refused->asker)
        refuse_with(refused->asker, why);
    draft_free(refused);
}

static bool change_options(draft *changed, const json_t *changes, failure *why)
{
    source_options merged;
    if (!source_options_change(&changed->wanted.options, changes, &merged, changed->warnings, why))
        return false;
    shape_release(&source_options_shape, &changed->wanted.options);
    changed->wanted.options = merged;
    return true;
}

static bool check_new_source(const sources *self, const call *asked, failure *why)
{
    const char *name = call_text(asked, "name");
    const identity *who = &asked->who;
    if (!name_check(name, "database", why))
        return false;
    if (record_find(self->by_name, source_record_name(who->tenant, name).text))
        return fail(why, KIND_INVALID_REQUEST, "there is already a database named %s", name);
    if (!tenant_find(self->owners, who->tenant))
        return fail(why, KIND_NOT_FOUND, "the tenant has been removed");
    return quota_allows_connection(self->owners, who, sources_count_of(self, who->tenant), why);
}

/* `current` is the source with the draft's id, or NULL. */
static bool still_applies(const draft *tried, const source *current, failure *why)
{
    if (tried->base_revision == 0)
        return check_new_source(tried->owner, tried->asker, why);
    if (!current || current->revision != tried->base_revision)
        return fail(why, KIND_INVALID_REQUEST,
                    "the database was changed or removed meanwhile; try again");
    bool is_awaited = tried->asker || tried->is_try;
    if (!is_awaited && tried->began < current->catalog_as_of)
        return fail(why, KIND_CANCELLED, "a later reading of the schema has finished first");
    return true;
}

static source *commit(const draft *tried)
{
    sources *self = tried->owner;
    const source *wanted = &tried->wanted;
    source *kept =
        record_change(self->by_name, source_record_name(wanted->tenant, wanted->name).text);
    source before = *kept;
    shape_copy(&source_shape, kept, wanted);
    /* These may have changed while the executor worked. */
    kept->notes = before.notes;
    kept->refresh_began = before.refresh_began;
    kept->outdated = before.outdated;
    kept->refresh_gap = before.refresh_gap;
    kept->is_paused = before.is_paused;
    kept->catalog_as_of = tried->outage ? before.catalog_as_of : tried->began;
    kept->refreshed = tried->outage ? before.refreshed : self->env->now;
    short_text key = documents_key(kept->id);
    document_commit(self->store, key.text, "catalog", &before.catalog, &wanted->catalog);
    document_commit(self->store, key.text, "schema", &before.schema, &wanted->schema);
    document_commit(self->store, key.text, "names", &before.names, &wanted->names);
    shape_release(&source_shape, &before);
    zhashx_update(self->by_id, kept->id, kept);
    return kept;
}

static void on_catalog_stored(void *state, findings found)
{
    (void)found;
    draft *tried = state;
    sources *self = tried->owner;
    const source *current = source_with_id(self, tried->wanted.id);
    failure why;
    if (!still_applies(tried, current, &why)) {
        short_text key = documents_key(tried->wanted.id);
        document_abandon(self->store, key.text, "catalog", current ? &current->catalog : NULL,
                         &tried->wanted.catalog);
        document_abandon(self->store, key.text, "schema", current ? &current->schema : NULL,
                         &tried->wanted.schema);
        document_abandon(self->store, key.text, "names", current ? &current->names : NULL,
                         &tried->wanted.names);
        draft_refuse(tried, &why);
        return;
    }
    const source *kept = commit(tried);
    /* After a refresh in the background they serve until they have been read again too. */
    if (current && tried->asker)
        narrowed_drop_all(self, kept->id);
    if (tried->outage)
        outage_begin(self->workers, kept->id, tried->outage);
    else if (tried->is_try || outage_is_on(self->workers, kept->id))
        outage_tried(self->workers, kept->id, NULL);
    if (!current)
        source_warm(self, kept);
    if (tried->asker)
        reply(tried->asker,
              json_pack("{sosO}", "source", source_view(self, kept, &tried->asker->who), "warnings",
                        tried->warnings));
    draft_free(tried);
}

static void replace_text(char **text, const char *with)
{
    char *before = *text;
    *text = text_copy(with);
    free(before);
}

static void take_secret(source *wanted, const json_t *found)
{
    replace_text(&wanted->secret, field_text(found, "secret"));
    replace_text(&wanted->sealed_by, field_text(found, "sealed_by"));
}

static void store_catalog(draft *tried, bytes *whole, bytes *shown, bytes *names)
{
    storage *store = tried->owner->store;
    short_text key = documents_key(tried->wanted.id);
    tried->wanted.catalog = document_write(store, key.text, "catalog", whole);
    tried->wanted.schema = document_write(store, key.text, "schema", shown);
    tried->wanted.names =
        bytes_size(names) > 0 ? document_write(store, key.text, "names", names) : (document){0};
    store_then(store, CHANNEL_BULK, (continuation){on_catalog_stored, tried, draft_free});
}

/* Whether a catalog that was read under one set of options holds under the other. */
static bool same_catalog(const source_options *one, const source_options *other)
{
    static const char *const ceilings[] = {"max_timeout", "max_rows", "max_concurrent"};
    json_auto_t *left = fields_merged(one->given, NULL);
    json_auto_t *right = fields_merged(other->given, NULL);
    for (size_t i = 0; i < COUNT_OF(ceilings); i++) {
        json_object_del(left, ceilings[i]);
        json_object_del(right, ceilings[i]);
    }
    return json_equal(left, right);
}

/* An executor has checked the options and sealed the password, but could not reach the source. The
 * old catalog may show what is now hidden, so an empty one stands until the source is back. */
static void change_unseen(draft *tried, const source *current, const json_t *found,
                          const failure *error)
{
    source *wanted = &tried->wanted;
    take_secret(wanted, found);
    tried->outage = failure_copy(error);
    json_array_append_new(tried->warnings,
                          notice_new(KIND_SOURCE_UNAVAILABLE,
                                     "the change is saved, but could not be tried: %s",
                                     error->message));
    if (same_catalog(&current->options, &wanted->options)) {
        /* A refresh may have replaced the catalog meanwhile. */
        wanted->catalog = current->catalog;
        wanted->schema = current->schema;
        wanted->names = current->names;
        on_catalog_stored(tried, (findings){0});
        return;
    }
    wanted->is_unread = true;
    wanted->table_count = 0;
    buffer packed = {0};
    shape_pack(&source_catalog_shape,
               &(source_catalog){.version = CATALOG_VERSION, .dialect = wanted->dialect}, &packed);
    AUTO_BYTES bytes *empty = bytes_from_buffer(&packed);
    store_catalog(tried, empty, empty, NULL);
}

/* A renamed column comes out from behind its pattern, and a refresh in the background has nobody
 * to tell. So these warnings stay with the source. */
static void keep_unmatched_patterns(source *wanted, const json_t *warnings)
{
    json_auto_t *kept = json_array();
    size_t index;
    json_t *warning;
    json_array_foreach (warnings, index, warning)
        if (text_equal(field_text(warning, "kind"), "unmatched_pattern"))
            json_array_append(kept, warning);
    json_decref(wanted->warnings);
    wanted->warnings = json_array_size(kept) > 0 ? json_incref(kept) : NULL;
}

static void on_connected(void *state, const message *result, const failure *error)
{
    draft *tried = state;
    sources *self = tried->owner;
    source *wanted = &tried->wanted;
    const source *current = source_with_id(self, wanted->id);
    const json_t *found = result->head;
    bool is_change = current && wanted->revision > current->revision;
    if (error && is_change && failure_is_outage(error) && field(found, "target")) {
        change_unseen(tried, current, found, error);
        return;
    }
    if (error) {
        if (!tried->asker && !tried->is_try)
            env_log(self->env, LEVEL_WARNING, NULL, "the schema of %s was not refreshed: %s",
                    wanted->name, error->kind);
        draft_refuse(tried, error);
        return;
    }
    /* The target that was sent may hold a password, so only the executor's may be stored. */
    replace_text(&wanted->target, field_text_or(found, "target", current ? current->target : NULL));
    replace_text(&wanted->dialect, field_text_or(found, "dialect", wanted->dialect));
    take_secret(wanted, found);
    wanted->is_unread = false;
    if (!wanted->target || !wanted->dialect) {
        failure why;
        fail(&why, KIND_EXECUTION_FAILED, "an executor worker sent a malformed result");
        draft_refuse(tried, &why);
        return;
    }
    wanted->table_count = field_integer(found, "table_count", wanted->table_count);
    wanted->by_person = field_flag(found, "by_person");
    json_array_extend(tried->warnings, field(found, "warnings"));
    keep_unmatched_patterns(wanted, tried->warnings);
    store_catalog(tried, message_part(result, 0), message_part(result, 1), message_part(result, 2));
}

static void try_draft(draft *tried)
{
    const tenant *holder = tenant_find(tried->owner->owners, tried->wanted.tenant);
    json_t *folders = json_array();
    for (size_t i = 0; holder && i < holder->folders.count; i++)
        json_array_append_new(folders, json_string(holder->folders.items[i]));
    json_t *fields = json_pack("{soso}", "source", source_for_worker(&tried->wanted, ROLE_EXECUTOR),
                               "folders", folders);
    field_set(fields, "password", tried->asker ? call_field(tried->asker, "password") : NULL);
    field_set_text(fields, "uploader", tried->wanted.tenant);
    field_set_flag(fields, "any_path", tried->base_revision > 0 || tried->asker->who.owner);
    errand_start(tried->owner->runner,
                 (errand_order){source_task(&tried->wanted, ROLE_EXECUTOR, "connect"), fields,
                                on_connected, tried, draft_free});
}

static bool check_secrets(const call *asked, bool needs_target, failure *why)
{
    enum { TEXT_MAX_BYTES = 16 << 10 };
    const json_t *target = call_field(asked, "target");
    const json_t *password = call_field(asked, "password");
    if (needs_target &&
        (json_string_length(target) == 0 || json_string_length(target) > TEXT_MAX_BYTES))
        return fail(why, KIND_INVALID_REQUEST, "\"target\" must be a SQLite path or a URL");
    if (password && (!json_is_string(password) || json_string_length(password) > TEXT_MAX_BYTES))
        return fail(why, KIND_INVALID_REQUEST, "\"password\" must be text of at most %d bytes",
                    TEXT_MAX_BYTES);
    return true;
}

void on_source_add(sources *self, call *asked)
{
    draft *added = draft_new(self, asked, NULL);
    failure why;
    if (!check_new_source(self, asked, &why) || !check_secrets(asked, true, &why) ||
        !change_options(added, call_field(asked, "options"), &why) ||
        !rate_take(self->owners, &asked->who, &why)) {
        draft_refuse(added, &why);
        return;
    }
    SET_CHARS(added->wanted.id, env_draw(self->env).hex);
    SET_CHARS(added->wanted.tenant, asked->who.tenant);
    SET_CHARS(added->wanted.name, call_text(asked, "name"));
    added->wanted.target = text_copy(call_text(asked, "target"));
    added->wanted.revision = 1;
    try_draft(added);
}

static void reconnect(sources *self, call *asked, bool with_changes)
{
    const source *base = source_requested(self, asked);
    if (!base)
        return;
    draft *changed = draft_new(self, asked, base);
    changed->wanted.revision += with_changes;
    failure why;
    if (check_secrets(asked, false, &why) &&
        change_options(changed, with_changes ? call_field(asked, "options") : NULL, &why) &&
        rate_take(self->owners, &asked->who, &why))
        try_draft(changed);
    else
        draft_refuse(changed, &why);
}

void on_source_set(sources *self, call *asked)
{
    reconnect(self, asked, true);
}

void on_source_refresh(sources *self, call *asked)
{
    reconnect(self, asked, false);
}

void source_read_again(sources *self, const source *subject, bool is_try)
{
    draft *made = draft_new(self, NULL, subject);
    made->is_try = is_try;
    try_draft(made);
}
