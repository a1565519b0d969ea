#include "eval/engine/workspace.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/stop_signal.h"
#include "common/text.h"
#include "eval/data/databases.h"
#include "eval/data/dataset.h"
#include "proto/pack.h"
#include <unistd.h>

/* Takes `fields`. */
static message *call(workspace *self, const char *type, json_t *fields, failure *why)
{
    message *request = message_with(type, fields);
    return connection_call(self->broker, &request, why);
}

static bool change(workspace *self, const char *type, json_t *fields, failure *why)
{
    AUTO_MESSAGE message *reply = call(self, type, fields, why);
    return reply != NULL;
}

/* A tenant of its own also keeps the user's examples out of the benchmark's prompts, and the
 * benchmark's out of the user's. */
static bool enter_benchmark_tenant(workspace *self, failure *why)
{
    const benchmark *layout = dataset_benchmark(self->dataset);
    AUTO_FREE char *tenant = text_equal(layout->dialect, "sqlite")
                                 ? text_format("eval-%s", layout->name)
                                 : text_format("eval-%s-%s", layout->name, layout->dialect);
    AUTO_MESSAGE message *listed = call(self, "tenant.list", NULL, why);
    if (!listed) {
        return failure_is(why, KIND_UNAUTHORIZED) &&
               fail(why, KIND_UNAUTHORIZED,
                    "a benchmark runs in the tenant %s, which takes the owner's key: %s", tenant,
                    why->message);
    }
    if (!find_named(field(listed->head, "tenants"), tenant) &&
        !change(self, "tenant.create", json_pack("{s:s, s:b}", "name", tenant, "benchmark", true),
                why))
        return false;
    self->user_tenant = text_copy(setting_text("tenant") ? setting_text("tenant") : "default");
    connection_destroy(&self->broker);
    self->broker = setting_override("tenant", tenant, why) ? connection_from_settings(why) : NULL;
    return self->broker != NULL;
}

static bool connect_to_system(workspace *self, workspace_needs needs, failure *why)
{
    bool is_benchmark = dataset_benchmark(self->dataset) != NULL;
    if (is_benchmark && needs != NEEDS_MODEL) {
        self->own_system = private_system_start(needs == NEEDS_PYTHON, why);
        self->broker = self->own_system ? private_system_connect(self->own_system, why) : NULL;
        return self->broker != NULL;
    }
    self->broker = connection_from_settings(why);
    return self->broker && (!is_benchmark || enter_benchmark_tenant(self, why));
}

static bool needs_postgres_url(const json_t *dataset)
{
    return dataset_benchmark(dataset) && text_equal(field_text(dataset, "dialect"), "postgres");
}

bool workspace_open(workspace *self, const arguments *given, const json_t *dataset,
                    workspace_needs needs, failure *why)
{
    self->given = given;
    self->dataset = dataset;
    self->databases = json_object();
    if (needs_postgres_url(dataset) && !field(given->flags, "postgres"))
        return fail(why, KIND_USAGE, "these questions are for PostgreSQL: give --postgres URL");
    stop_signal_watch();
    if (!connect_to_system(self, needs, why))
        return false;
    AUTO_MESSAGE message *listed = call(self, "source.list", NULL, why);
    self->sources = listed ? json_incref(field(listed->head, "sources")) : NULL;
    return listed != NULL;
}

void workspace_close(workspace *self)
{
    connection_destroy(&self->broker);
    private_system_destroy(&self->own_system);
    free(self->user_tenant);
    json_decref(self->sources);
    json_decref(self->databases);
}

/* BIRD's dump puts every table in one PostgreSQL database, so each source is allowed its own. */
static json_t *postgres_source(const workspace *self, const char *database, failure *why)
{
    json_t *tables = database_table_names(self->dataset, database, why);
    if (!tables)
        return NULL;
    return json_pack("{s:O, s:s*, s:{s:o}}", "target", field(self->given->flags, "postgres"),
                     "password", getenv("PGPASSWORD"), "options", "allow", tables);
}

static json_t *sqlite_source(const workspace *self, const char *database, failure *why)
{
    AUTO_FREE char *path = database_file(self->dataset, database);
    AUTO_FREE char *resolved = realpath(path, NULL);
    if (!resolved) {
        fail(why, KIND_NOT_FOUND, "there is no %s", path);
        return NULL;
    }
    json_t *source = json_object();
    field_set_text(source, "target", resolved);
    return source;
}

bool workspace_add_source(workspace *self, const char *name, const char *database, failure *why)
{
    json_auto_t *source = needs_postgres_url(self->dataset) ? postgres_source(self, database, why)
                                                            : sqlite_source(self, database, why);
    if (!source)
        return false;
    const json_t *present = find_named(self->sources, name);
    if (json_equal(field(present, "target"), field(source, "target")))
        return true;
    if (present && !change(self, "source.remove", json_pack("{s:s}", "name", name), why))
        return false;
    field_set_text(source, "name", name);
    return change(self, "source.add", json_incref(source), why);
}

static json_t *read_catalog(workspace *self, const char *database, failure *why)
{
    if (dataset_benchmark(self->dataset) && !workspace_add_source(self, database, database, why))
        return NULL;
    AUTO_MESSAGE message *shown =
        call(self, "source.show", json_pack("{s:s}", "name", database), why);
    if (!shown)
        return NULL;
    const bytes *packed = message_part(shown, 0);
    json_auto_t *catalog = unpack_document(bytes_data(packed), bytes_size(packed), why);
    if (catalog && json_array_size(field(catalog, "tables")) == 0) {
        fail(why, KIND_NOT_FOUND, "it has no tables");
        return NULL;
    }
    return json_incref(catalog);
}

bool workspace_prepare(workspace *self, const char *database, const char **absence, failure *why)
{
    if (!field(self->databases, database)) {
        json_t *catalog = read_catalog(self, database, why);
        if (!catalog && !failure_is(why, KIND_NOT_FOUND))
            return fail(why, why->kind, "database %s: %s", database, why->message);
        json_t *state = json_pack("{s:o*}", "catalog", catalog);
        field_set_text(state, "absence", catalog ? NULL : why->message);
        json_object_set_new(self->databases, database, state);
    }
    *absence = field_text(field(self->databases, database), "absence");
    return true;
}

const json_t *workspace_catalog(const workspace *self, const char *database)
{
    return field(field(self->databases, database), "catalog");
}
