/* Adding, changing and refreshing a source. An executor tries a draft of the record and reads the
 * schema; only then is anything stored. A password passes through unstored and unlogged. */
#include "broker/sources/state.h"

enum { REFRESH_AT_MOST_EVERY = 2 * SECOND, RETRY_STALE_AFTER = 60 * SECOND };

typedef struct {
    sources *owner;
    call *asker;           /* NULL for a refresh in the background */
    int64_t base_revision; /* of the source that it changes; 0 for a new one */
    source wanted;
    json_t *warnings;
} draft;

/* `base` is NULL for a new source. */
static draft *draft_new(sources *self, call *asker, const source *base)
{
    draft *made = NEW(draft);
    *made = (draft){self, asker, base ? base->revision : 0, .warnings = json_array()};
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
    free(ended);
}

static void draft_refuse(draft *refused, const failure *why)
{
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
    kept->refreshed = self->env->now;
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
    if (!current)
        source_warm(self, kept);
    if (tried->asker)
        reply(tried->asker, json_pack("{sosO}", "source", source_view(kept, &tried->asker->who),
                                      "warnings", tried->warnings));
    draft_free(tried);
}

static void replace_text(char **text, const char *with)
{
    char *before = *text;
    *text = text_copy(with);
    free(before);
}

static void on_connected(void *state, const message *result, const failure *error)
{
    draft *tried = state;
    sources *self = tried->owner;
    source *wanted = &tried->wanted;
    if (error) {
        if (!tried->asker)
            env_log(self->env, LEVEL_WARNING, NULL, "the schema of %s was not refreshed: %s",
                    wanted->name, error->kind);
        draft_refuse(tried, error);
        return;
    }
    /* The target that was sent may hold a password, so only the executor's may be stored. */
    const source *current = source_with_id(self, wanted->id);
    const json_t *found = result->head;
    replace_text(&wanted->target, field_text_or(found, "target", current ? current->target : NULL));
    replace_text(&wanted->dialect, field_text_or(found, "dialect", wanted->dialect));
    replace_text(&wanted->secret, field_text(found, "secret"));
    if (!wanted->target || !wanted->dialect) {
        failure why;
        fail(&why, KIND_EXECUTION_FAILED, "an executor worker sent a malformed result");
        draft_refuse(tried, &why);
        return;
    }
    wanted->table_count = field_integer(found, "table_count", wanted->table_count);
    json_array_extend(tried->warnings, field(found, "warnings"));
    short_text key = documents_key(wanted->id);
    wanted->catalog = document_write(self->store, key.text, "catalog", message_part(result, 0));
    wanted->schema = document_write(self->store, key.text, "schema", message_part(result, 1));
    wanted->names = bytes_size(message_part(result, 2)) > 0
                        ? document_write(self->store, key.text, "names", message_part(result, 2))
                        : (document){0};
    store_then(self->store, CHANNEL_BULK, (continuation){on_catalog_stored, tried, draft_free});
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

static void refresh_unless_recent(sources *self, source *refreshed, int64_t recent)
{
    if (self->env->now - refreshed->refresh_began < recent)
        return;
    refreshed->refresh_began = self->env->now;
    refreshed->outdated = false;
    try_draft(draft_new(self, NULL, refreshed));
}

void source_refresh_soon(sources *self, source *outdated)
{
    outdated->outdated = true;
    refresh_unless_recent(self, outdated, REFRESH_AT_MOST_EVERY);
    self->any_outdated |= outdated->outdated;
}

void sources_on_tick(sources *self)
{
    if (!self->any_outdated)
        return;
    self->any_outdated = false;
    AUTO_RECORDS record_list all = records_under(self->by_name, "");
    for (size_t i = 0; i < all.count; i++) {
        source *each = all.items[i];
        if (each->outdated)
            source_refresh_soon(self, each);
    }
}

void source_refresh_if_stale(sources *self, source *used)
{
    int64_t every = self->env->config.catalog_refresh;
    if (every > 0 && self->env->now - used->refreshed > every)
        refresh_unless_recent(self, used, every < RETRY_STALE_AFTER ? every : RETRY_STALE_AFTER);
}
