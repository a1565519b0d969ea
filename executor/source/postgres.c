/* PostgreSQL as a source. */
#include "executor/guard/postgres.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/postgres_path.h"
#include "executor/source/postgres_row_security.h"
#include "executor/source/postgres_schema.h"
#include "executor/source/postgres_target.h"
#include "executor/source/postgres_values.h"
#include <string.h>

/* Looking for a changed schema takes at most about one part in this many of a busy session's time.
 */
enum { LOOK_COST_FACTOR = 50 };

typedef struct {
    postgres_link link;
    access_rules *rules;
    json_t *newer_guard;   /* read here after a change, until the broker has a new catalog */
    bool catalog_is_stale; /* the change was to something that the catalog shows */
    int64_t next_look_us;
} session;

static void *open_session(const source_config *config, source_call *call, failure *why)
{
    (void)call;
    access_rules *rules = access_new(config->options, why);
    if (!rules)
        return NULL;
    session *self = NEW(session);
    self->link.config = config;
    self->rules = rules;
    return self;
}

static void close_session(void *opened)
{
    session *self = opened;
    postgres_link_close(&self->link);
    access_destroy(&self->rules);
    json_decref(self->newer_guard);
    free(self);
}

/* Executors know nothing of each other's idle connections, so under a cap none is kept. */
static void go_idle(void *opened)
{
    session *self = opened;
    if (self->link.config->options->max_concurrent > 0)
        postgres_link_close(&self->link);
}

static void use_newest_guard(const session *self, source_call *call)
{
    if (!self->newer_guard)
        return;
    call->guard = self->newer_guard;
    call->schema_changed = self->catalog_is_stale;
}

static bool read_newer_guard(session *self, source_call *call, failure *why)
{
    json_t *guard = postgres_read_guard(&self->link, call, self->rules, NULL, why);
    if (!guard)
        return false;
    self->catalog_is_stale |=
        !text_equal(field_text(guard, "shown"), field_text(call->guard, "shown"));
    json_decref(self->newer_guard);
    self->newer_guard = guard;
    use_newest_guard(self, call);
    return true;
}

/* Makes call->guard match the database as it is now. */
static bool look_for_changes(session *self, source_call *call, failure *why)
{
    if (!postgres_link_open(&self->link, call, why))
        return false;
    int64_t started_us = clock_monotonic_us();
    AUTO_FREE char *fingerprint = postgres_read_fingerprint(&self->link, call, why);
    if (!fingerprint)
        return false;
    /* A session's first look is slow, while the server fills its caches. */
    int64_t now_us = clock_monotonic_us();
    self->next_look_us =
        now_us + (self->next_look_us ? (now_us - started_us) * LOOK_COST_FACTOR : 0);
    const char *known = field_text(call->guard, "fingerprint");
    if (text_equal(fingerprint, known) &&
        field_flag(call->guard, "restricted") == postgres_is_restricted(&self->link, self->rules))
        return true;
    /* Only a new connection gets the role's new search path. */
    if (!postgres_same_settings(fingerprint, known))
        postgres_link_close(&self->link);
    return read_newer_guard(self, call, why);
}

/* With lists, the verdict always rests on the schema as it is now: `*` takes in a new column. */
static bool admit(session *self, source_call *call, const char *query, failure *why)
{
    use_newest_guard(self, call);
    bool in_doubt = false;
    bool passed = postgres_guard_for(call->guard, query, call->values.count, &in_doubt, why);
    bool due = access_restricts(self->rules) || clock_monotonic_us() >= self->next_look_us;
    if (!in_doubt && !(passed && due))
        return passed;

    json_auto_t *judged_by = json_incref((json_t *)call->guard);
    failure trouble;
    if (!look_for_changes(self, call, &trouble)) {
        /* A refusal stands even if the server cannot be asked. */
        if (passed)
            *why = trouble;
        return false;
    }
    return call->guard == judged_by
               ? passed
               : postgres_guard_for(call->guard, query, call->values.count, &in_doubt, why);
}

static bool run_admitted(session *self, source_call *call, const char *query,
                         postgres_row_handler *handler, void *context, failure *why)
{
    if (!admit(self, call, query, why))
        return false;
    if (postgres_link_run(&self->link, call, field(call->guard, "search_path"), query, handler,
                          context, why))
        return true;
    failure ignored;
    if (failure_is(why, KIND_INVALID_SQL))
        look_for_changes(self, call, &ignored);
    return false;
}

static bool check_query(void *opened, source_call *call, const char *query, failure *why)
{
    return run_admitted(opened, call, query, NULL, NULL, why);
}

typedef struct {
    source_call *call;
    table_builder *rows; /* NULL until the first result, or with no columns */
    column_type *types;
    size_t row_count;
    bool truncated;
    bool met_huge_row;
    buffer scratch;
} collector;

static void start_table(collector *self, const PGresult *result)
{
    size_t width = (size_t)PQnfields(result);
    self->rows = table_builder_new(width);
    self->types = memory_new(width, sizeof *self->types);
    for (size_t i = 0; i < width; i++) {
        self->types[i] =
            postgres_column_type(PQftype(result, (int)i), field(self->call->guard, "text_types"));
        table_builder_set_column(self->rows, i, PQfname(result, (int)i), self->types[i]);
        postgres_set_meaning(self->rows, i, PQftype(result, (int)i), self->call->guard);
    }
}

static bool collect_row(void *context, const PGresult *result)
{
    collector *self = context;
    if (PQnfields(result) == 0)
        return false;
    if (!self->rows)
        start_table(self, result);
    if (PQntuples(result) == 0)
        return true;
    self->truncated = call_table_is_full(self->call, self->rows, self->row_count);
    self->met_huge_row = !self->truncated && PQresultMemorySize(result) > 2 * self->call->byte_cap;
    if (self->truncated || self->met_huge_row)
        return false;
    for (int i = 0; i < PQnfields(result); i++)
        table_builder_add(self->rows, postgres_cell(result, i, self->types[i], &self->scratch));
    self->row_count++;
    return true;
}

static bytes *run_query(void *opened, source_call *call, const char *query, failure *why)
{
    collector result = {.call = call};
    bool done = run_admitted(opened, call, query, collect_row, &result, why) &&
                (!result.met_huge_row || call_row_too_large(call, why)) &&
                (result.rows || fail(why, KIND_INVALID_SQL, "the query selects no columns"));
    bytes *encoded = done ? table_builder_finish(&result.rows, result.truncated) : NULL;
    table_builder_destroy(&result.rows);
    buffer_release(&result.scratch);
    free(result.types);
    return encoded;
}

static bool introspect(void *opened, source_call *call, source_catalog *catalog, failure *why)
{
    session *self = opened;
    json_auto_t *relations = NULL;
    json_t *guard = postgres_read_guard(&self->link, call, self->rules, &relations, why);
    if (!guard)
        return false;
    catalog->guard = guard;
    free(catalog->timezone);
    catalog->timezone = text_copy(field_text(guard, "timezone"));
    const char *version = PQparameterStatus(self->link.connection, "server_version");
    if (version)
        catalog->server_version = text_copy_size(version, strcspn(version, " "));
    if (!self->link.config->options->grants &&
        text_equal(PQparameterStatus(self->link.connection, "is_superuser"), "on"))
        json_array_append_new(call->warnings,
                              notice_new("superuser",
                                         "this role is a superuser; one that has only SELECT is "
                                         "safer"));
    access_warn_unmatched(self->rules, call->warnings);
    postgres_warn_of_path(guard, call->warnings);
    if (self->link.config->options->grants)
        postgres_warn_of_bypass(relations, call->warnings);
    if (!postgres_fill_catalog(&self->link, call, relations, catalog, why))
        return false;
    postgres_note_row_security(&self->link, call, relations, catalog);
    return true;
}

/* The first way in which the role could change something, or null. */
static const char write_power_sql[] =
    "SELECT coalesce("
    " (SELECT CASE WHEN rolsuper THEN 'is a superuser' WHEN rolcreaterole THEN 'can create roles'"
    "   WHEN rolcreatedb THEN 'can create databases' END FROM pg_roles WHERE rolname = "
    "current_user),"
    " (SELECT 'is a member of ' || min(rolname::text) FROM pg_roles WHERE pg_has_role(oid, "
    "'MEMBER')"
    "   AND (rolsuper OR rolname IN ('pg_write_server_files', 'pg_execute_server_program'))),"
    " (SELECT 'can write to ' || min(c.oid::regclass::text) FROM pg_class c"
    "   WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'v', 'f') AND c.relpersistence <> 't'"
    "   AND has_schema_privilege(c.relnamespace, 'USAGE')"
    "   AND (has_table_privilege(c.oid, 'DELETE, TRUNCATE')"
    "    OR has_any_column_privilege(c.oid, 'INSERT, UPDATE'))),"
    " (SELECT 'can create objects in the schema ' || min(nspname::text) FROM pg_namespace"
    "   WHERE nspname !~ '^pg_' AND has_schema_privilege(oid, 'CREATE')),"
    " CASE WHEN has_database_privilege(current_database(), 'CREATE') THEN 'can create schemas' "
    "END)";

static void probe_transport(const session *self, json_t *checks)
{
    static const char *const loopback[] = {"", "127.0.0.1", "::1", NULL};
    if (PQsslInUse(self->link.connection) &&
        strstr(self->link.config->target, "sslmode=verify-full"))
        probe_add(checks, "tls", "ok", "the server's certificate is verified", NULL);
    else if (!text_in(PQhostaddr(self->link.connection), loopback))
        probe_add(checks, "tls", "warning", "the server's identity is not verified",
                  "Add sslmode=verify-full to the source's URL.");
}

static bool probe_path(session *self, source_call *call, json_t *checks, failure *why)
{
    use_newest_guard(self, call);
    if (!look_for_changes(self, call, why))
        return false;
    json_auto_t *warnings = json_array();
    postgres_warn_of_path(call->guard, warnings);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        probe_add(checks, "search_path", "warning",
                  field_text(json_array_get(warnings, i), "message"),
                  "Write the schema in your queries, or use ALTER ROLE ... SET search_path.");
    return true;
}

static bool probe(void *opened, source_call *call, json_t *checks, failure *why)
{
    session *self = opened;
    if (!checks) {
        AUTO_RESULT PGresult *sign_of_life = postgres_link_ask(&self->link, call, "SELECT 1", why);
        return sign_of_life != NULL;
    }
    AUTO_RESULT PGresult *power = postgres_link_ask(&self->link, call, write_power_sql, why);
    if (!power)
        return false;
    probe_add(checks, "connection", "ok", "the server answers", NULL);
    AUTO_FREE char *message =
        text_format("the database role can write: it %s", PQgetvalue(power, 0, 0));
    if (PQgetisnull(power, 0, 0))
        probe_add(checks, "role", "ok", "the database role can only read", NULL);
    else
        probe_add(checks, "role", "warning", message,
                  "Connect as a role that has only SELECT; docs/sources.md shows how to make one.");
    probe_transport(self, checks);
    json_auto_t *relations = postgres_read_relations(&self->link, call, self->rules, why);
    if (!relations)
        return false;
    postgres_probe_row_security(&self->link, call, relations, checks);
    return probe_path(self, call, checks, why);
}

const driver postgres_driver = {
    .parse_target = postgres_parse_target,
    .confine = postgres_confine,
    .guard = postgres_guard,
    .open = open_session,
    .close = close_session,
    .idle = go_idle,
    .marks = MARKS_DOLLAR,
    .check = check_query,
    .query = run_query,
    .introspect = introspect,
    .probe = probe,
};
