#include "eval/engine/workspace.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/stop_signal.h"
#include "common/text.h"
#include "eval/data/databases.h"
#include <assert.h>
#include <strings.h>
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

static bool lists_tenant(const message *listed, const char *name)
{
    size_t index;
    json_t *tenant;
    json_array_foreach (field(listed->head, "tenants"), index, tenant)
        if (strcasecmp(field_text_or(tenant, "name", ""), name) == 0)
            return true;
    return false;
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
    if (!lists_tenant(listed, tenant) &&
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

static bool needs_postgres_url(const eval_dataset *dataset)
{
    return dataset_benchmark(dataset) && text_equal(dataset->dialect, "postgres");
}

bool workspace_open(workspace *self, const arguments *given, const eval_dataset *dataset,
                    workspace_needs needs, failure *why)
{
    self->given = given;
    self->dataset = dataset;
    if (needs_postgres_url(dataset) && !given->postgres)
        return fail(why, KIND_USAGE, "these questions are for PostgreSQL: give --postgres URL");
    stop_signal_watch();
    if (!connect_to_system(self, needs, why))
        return false;
    AUTO_MESSAGE message *listed = call(self, "source.list", NULL, why);
    if (listed)
        self->sources = sources_of_reply(listed);
    return listed != NULL;
}

void workspace_close(workspace *self)
{
    connection_destroy(&self->broker);
    private_system_destroy(&self->own_system);
    free(self->user_tenant);
    source_list_release(&self->sources);
    for (size_t index = 0; index < self->databases.count; index++) {
        prepared_database *database = &self->databases.items[index];
        free(database->name);
        catalog_release(&database->catalog);
        free(database->absence);
    }
    free(self->databases.items);
}

/* BIRD's dump puts every table in one PostgreSQL database, so each source is allowed its own. */
static json_t *postgres_source(const workspace *self, const char *database, failure *why)
{
    json_t *tables = database_table_names(self->dataset, database, why);
    if (!tables)
        return NULL;
    return json_pack("{s:s, s:s*, s:{s:o}}", "target", self->given->postgres, "password",
                     getenv("PGPASSWORD"), "options", "allow", tables);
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

const listed_source *workspace_source(const workspace *self, const char *name)
{
    for (size_t index = 0; index < self->sources.count; index++)
        if (strcasecmp(self->sources.items[index].name, name) == 0)
            return &self->sources.items[index];
    return NULL;
}

bool workspace_add_source(workspace *self, const char *name, const char *database, failure *why)
{
    json_auto_t *source = needs_postgres_url(self->dataset) ? postgres_source(self, database, why)
                                                            : sqlite_source(self, database, why);
    if (!source)
        return false;
    const listed_source *present = workspace_source(self, name);
    if (present && text_equal(present->target, field_text(source, "target")))
        return true;
    if (present && !change(self, "source.remove", json_pack("{s:s}", "name", name), why))
        return false;
    field_set_text(source, "name", name);
    return change(self, "source.add", json_incref(source), why);
}

static bool read_catalog(workspace *self, const char *database, source_catalog *out, failure *why)
{
    if (dataset_benchmark(self->dataset) && !workspace_add_source(self, database, database, why))
        return false;
    AUTO_MESSAGE message *shown =
        call(self, "source.show", json_pack("{s:s}", "name", database), why);
    return shown && catalog_of_reply(shown, out, why) &&
           (out->tables.count > 0 || fail(why, KIND_NOT_FOUND, "it has no tables"));
}

static prepared_database *find_prepared(const workspace *self, const char *database)
{
    for (size_t index = 0; index < self->databases.count; index++)
        if (text_equal(self->databases.items[index].name, database))
            return &self->databases.items[index];
    return NULL;
}

bool workspace_prepare(workspace *self, const char *database, const char **absence, failure *why)
{
    prepared_database *prepared = find_prepared(self, database);
    if (!prepared) {
        prepared = LIST_ADD(&self->databases);
        prepared->name = text_copy(database);
        if (!read_catalog(self, database, &prepared->catalog, why)) {
            prepared->absence = text_copy(why->message);
            if (!failure_is(why, KIND_NOT_FOUND))
                return fail(why, why->kind, "database %s: %s", database, why->message);
        }
    }
    *absence = prepared->absence;
    return true;
}

const source_catalog *workspace_catalog(const workspace *self, const char *database)
{
    const prepared_database *prepared = find_prepared(self, database);
    assert(prepared && !prepared->absence);
    return &prepared->catalog;
}
