/* Adding, changing and refreshing a source. An executor tries a draft of the record and reads the
 * schema; only then is anything stored. A password passes through unstored and unlogged. */
#include "broker/budget/budget.h"
#include "broker/core/handlers.h"
#include "broker/core/sources.h"
#include "broker/core/tasks.h"
#include "proto/pack.h"

enum {
    REFRESH_AT_MOST_EVERY = 2 * SECOND,
    RETRY_STALE_AFTER = 60 * SECOND,
    OPTIONS_MAX_BYTES = 64 << 10
};

static bool check_options(const json_t *options, failure *why)
{
    static const char *const privacy_levels[] = {"schema", "samples", "results", NULL};
    static const char *const counts[] = {"max_rows", "max_concurrent", NULL};
    AUTO_BYTES bytes *packed = pack_document(options);
    if (!pack_depth_within(options, 3) || bytes_size(packed) > OPTIONS_MAX_BYTES)
        return fail(why, KIND_INVALID_REQUEST,
                    "options are plain values and lists, at most %d bytes in all",
                    OPTIONS_MAX_BYTES);
    if (field(options, "privacy") && !text_in(field_text(options, "privacy"), privacy_levels))
        return fail(why, KIND_INVALID_REQUEST, "privacy must be schema, samples or results");
    if (field(options, "site") && !field_text(options, "site"))
        return fail(why, KIND_INVALID_REQUEST, "site must be text");
    if (field(options, "max_timeout") && field_number(options, "max_timeout", 0) <= 0)
        return fail(why, KIND_INVALID_REQUEST, "max_timeout must be a number of seconds above 0");
    for (const char *const *name = counts; *name; name++) {
        if (field(options, *name) && field_integer(options, *name, 0) < 1)
            return fail(why, KIND_INVALID_REQUEST, "%s must be a whole number, 1 or more", *name);
    }
    return true;
}

static bool change_options(json_t *draft, const request *asked, failure *why)
{
    json_t *changes = request_field(asked, "options");
    if (changes && !json_is_object(changes))
        return fail(why, KIND_INVALID_REQUEST, "\"options\" must be a JSON object");
    json_object_set_new(draft, "options", fields_merged(field(draft, "options"), changes));
    field_set_integer(draft, "revision", field_integer(draft, "revision", 0) + 1);
    return check_options(field(draft, "options"), why);
}

static bool check_new_source(broker *self, const request *asked, failure *why)
{
    const char *name = request_text(asked, "name");
    if (!name_check(name, "database", why))
        return false;
    if (record_find(self, "source:%s:%s", asked->tenant, name))
        return fail(why, KIND_INVALID_REQUEST, "there is already a database named %s", name);
    if (!record_find(self, "tenant:%s", asked->tenant))
        return fail(why, KIND_NOT_FOUND, "the tenant has been removed");
    return budget_allows_connection(self, asked, why);
}

/* Whether the source is still as it was when the draft was made. */
static bool draft_still_applies(broker *self, const request *asker, const json_t *context,
                                failure *why)
{
    const json_t *current = field(self->sources_by_id, field_text(field(context, "draft"), "id"));
    if (!field(context, "base_revision"))
        return check_new_source(self, asker, why);
    if (!json_equal(field(current, "revision"), field(context, "base_revision")))
        return fail(why, KIND_INVALID_REQUEST,
                    "the database was changed or removed meanwhile; try again");
    return true;
}

static json_t *commit_draft(broker *self, const json_t *context)
{
    static const char *const from_draft[] = {"id", "tenant", "name", "options", "revision", NULL};
    static const char *const from_executor[] = {"dialect", "target", "table_count", NULL};
    const json_t *draft = field(context, "draft");
    const json_t *found = field(context, "found");
    json_t *source =
        record_change(self, "source:%s:%s", field_text(draft, "tenant"), field_text(draft, "name"));
    fields_copy(source, draft, from_draft);
    fields_copy(source, found, from_executor);
    field_set(source, "secret", field(found, "secret"));
    field_set_integer(source, "refreshed_us", self->now);
    field_set(self->sources_by_id, field_text(source, "id"), source);
    short_text key = documents_key(field_text(source, "id"));
    document_commit(self, key.text, "catalog", source, field(context, "catalog"));
    document_commit(self, key.text, "schema", source, field(context, "schema"));
    return source;
}

static void on_catalog_stored(broker *self, const continuation *then, findings found)
{
    (void)found;
    const json_t *context = then->context;
    failure why;
    if (!draft_still_applies(self, then->request, context, &why)) {
        const char *id = field_text(field(context, "draft"), "id");
        const json_t *current = field(self->sources_by_id, id);
        document_abandon(self, documents_key(id).text, "catalog", current,
                         field(context, "catalog"));
        document_abandon(self, documents_key(id).text, "schema", current, field(context, "schema"));
        if (then->request)
            refuse_with(self, then->request, &why);
        return;
    }
    json_t *source = commit_draft(self, context);
    if (!field(context, "base_revision"))
        errand_warm(self, source);
    json_auto_t *none = json_array();
    json_t *warnings = field(field(context, "found"), "warnings");
    if (then->request)
        reply(self, then->request,
              json_pack("{sosO}", "source", source_view(source, then->request), "warnings",
                        warnings ? warnings : none));
}

static void on_connected(broker *self, request *asker, const json_t *context, const message *result)
{
    const json_t *draft = field(context, "draft");
    if (job_failed(self, asker, result)) {
        if (!asker)
            broker_log(self, LEVEL_WARNING, NULL, "the schema of %s was not refreshed: %s",
                       field_text(draft, "name"),
                       field_text_or(field(result->head, "error"), "kind", ""));
        return;
    }
    short_text key = documents_key(field_text(draft, "id"));
    json_t *next = json_copy((json_t *)context);
    field_set(next, "found", result->head);
    json_object_set_new(next, "catalog",
                        document_write(self, key.text, "catalog", message_part(result, 0)));
    json_object_set_new(next, "schema",
                        document_write(self, key.text, "schema", message_part(result, 1)));
    store_then(self, CHANNEL_BULK, (continuation){on_catalog_stored, asker, next, NULL});
}

/* `base` is the source that the draft changes, or NULL. */
static void try_draft(broker *self, request *asker, json_t *draft, const json_t *base)
{
    const char *tenant = field_text(draft, "tenant");
    message *body = message_new("task");
    field_set_text(body->head, "kind", "connect");
    json_object_set_new(body->head, "source", source_for_worker(draft, ROLE_EXECUTOR));
    field_set(body->head, "password", asker ? request_field(asker, "password") : NULL);
    field_set_flag(body->head, "any_path", base || asker->owner);
    field_set(body->head, "folders", field(record_find(self, "tenant:%s", tenant), "folders"));
    json_t *context =
        json_pack("{sOsO?}", "draft", draft, "base_revision", field(base, "revision"));
    job_start(self, ROLE_EXECUTOR, tenant,
              (job){.body = body,
                    .asker = asker,
                    .finish = on_connected,
                    .context = context,
                    .source = draft});
}

static bool check_secrets(const request *asked, bool needs_target, failure *why)
{
    enum { TEXT_MAX_BYTES = 16 << 10 };
    const json_t *target = request_field(asked, "target");
    const json_t *password = request_field(asked, "password");
    if (needs_target &&
        (json_string_length(target) == 0 || json_string_length(target) > TEXT_MAX_BYTES))
        return fail(why, KIND_INVALID_REQUEST, "\"target\" must be a SQLite path or a URL");
    if (password && (!json_is_string(password) || json_string_length(password) > TEXT_MAX_BYTES))
        return fail(why, KIND_INVALID_REQUEST, "\"password\" must be text of at most %d bytes",
                    TEXT_MAX_BYTES);
    return true;
}

void on_source_add(broker *self, request *asked)
{
    json_auto_t *draft = json_object();
    failure why;
    if (!check_new_source(self, asked, &why) || !check_secrets(asked, true, &why) ||
        !change_options(draft, asked, &why) || !rate_take(self, asked, &why)) {
        refuse_with(self, asked, &why);
        return;
    }
    field_set_text(draft, "id", short_format("%.*s", SOURCE_ID_SIZE, broker_draw(self).hex).text);
    field_set_text(draft, "tenant", asked->tenant);
    field_set(draft, "name", request_field(asked, "name"));
    field_set(draft, "target", request_field(asked, "target"));
    try_draft(self, asked, draft, NULL);
}

static void reconnect(broker *self, request *asked, bool with_changes)
{
    json_t *source = source_requested(self, asked);
    if (!source)
        return;
    json_auto_t *draft = json_copy(source);
    failure why;
    if (!check_secrets(asked, false, &why) ||
        (with_changes && !change_options(draft, asked, &why)) || !rate_take(self, asked, &why))
        refuse_with(self, asked, &why);
    else
        try_draft(self, asked, draft, source);
}

void on_source_set(broker *self, request *asked)
{
    reconnect(self, asked, true);
}

void on_source_refresh(broker *self, request *asked)
{
    reconnect(self, asked, false);
}

static void refresh_unless_recent(broker *self, json_t *source, int64_t recent)
{
    const char *id = field_text(source, "id");
    if (!field(self->sources_by_id, id) ||
        self->now - field_integer(self->refreshing, id, 0) < recent)
        return;
    field_set_integer(self->refreshing, id, self->now);
    json_object_del(self->outdated, id);
    json_auto_t *draft = json_copy(source);
    try_draft(self, NULL, draft, source);
}

void source_refresh_soon(broker *self, json_t *source)
{
    field_set_flag(self->outdated, field_text(source, "id"), true);
    refresh_unless_recent(self, source, REFRESH_AT_MOST_EVERY);
}

void sources_refresh_outdated(broker *self)
{
    const char *id;
    json_t *mark;
    void *next;
    json_object_foreach_safe (self->outdated, next, id, mark) {
        json_t *source = field(self->sources_by_id, id);
        if (source)
            refresh_unless_recent(self, source, REFRESH_AT_MOST_EVERY);
        else
            json_object_del(self->outdated, id);
    }
}

void source_refresh_if_stale(broker *self, json_t *source)
{
    int64_t every = self->config.catalog_refresh;
    if (every > 0 && self->now - field_integer(source, "refreshed_us", 0) > every)
        refresh_unless_recent(self, source, every < RETRY_STALE_AFTER ? every : RETRY_STALE_AFTER);
}
