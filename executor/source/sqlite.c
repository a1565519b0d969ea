/* SQLite as a source. */
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/sqlite_mirror.h"
#include "executor/source/options.h"
#include "executor/source/sqlite_schema.h"
#include "executor/source/sqlite_side_files.h"
#include <string.h>

typedef struct {
    const source_config *config;
    access_rules *rules;
    sqlite_file file;
    sqlite_mirror *mirror;  /* made when first needed, for `schema_version` */
    int64_t schema_version; /* -1 until it has been read */
    unsigned data_version;  /* of the file when the schema's version was last read */
} session;

static bool parse_target(const char *given, char **target, char **password, failure *why)
{
    (void)password;
    if (given[0] != '/') {
        AUTO_FREE char *schemes = dialect_list_schemes();
        return fail(why, KIND_INVALID_REQUEST,
                    "a source is the absolute path of a SQLite file, or a %s URL", schemes);
    }
    /* A missing file is reported when it is opened, once the tenant's folders have been checked. */
    *target = realpath(given, NULL);
    if (!*target)
        *target = text_copy(given);
    return true;
}

static void *open_session(const source_config *config, source_call *call, failure *why)
{
    (void)call;
    if (config->options->functions.count > 0) {
        fail(why, KIND_INVALID_REQUEST, "a SQLite source has no functions of its own to allow");
        return NULL;
    }
    access_rules *rules = access_new(config->options, why);
    if (!rules)
        return NULL;
    sqlite_library_start(config->options->timezone ? config->options->timezone : "UTC");
    session *self = NEW(session);
    self->config = config;
    self->rules = rules;
    return self;
}

static void close_file(session *self)
{
    sqlite_mirror_destroy(&self->mirror);
    sqlite_file_close(&self->file);
}

static void close_session(void *opened)
{
    session *self = opened;
    close_file(self);
    access_destroy(&self->rules);
    free(self);
}

static void allow_files(void *opened, file_jail *jail)
{
    const session *self = opened;
    sqlite_allow_files(self->config, jail);
}

/* Opens the file, and tries again if another has been moved into its place. */
static bool begin(session *self, source_call *call, failure *why)
{
    int moved = false;
    if (self->file.handle)
        sqlite3_file_control(self->file.handle, NULL, SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved) {
        close_file(self);
        call->schema_changed = true;
    }
    if (self->file.handle) {
        sqlite_file_serve(&self->file, call);
        return true;
    }
    self->schema_version = -1;
    return sqlite_file_open(&self->file, self->config, call, why);
}

static unsigned data_version(const session *self)
{
    unsigned version = 0;
    sqlite3_file_control(self->file.handle, NULL, SQLITE_FCNTL_DATA_VERSION, &version);
    return version;
}

static bool read_schema_version(session *self, failure *why)
{
    json_t *rows = sqlite_file_rows(&self->file, why, "PRAGMA schema_version");
    if (!rows)
        return false;
    int64_t version = json_integer_value(json_array_get(json_array_get(rows, 0), 0));
    json_decref(rows);
    if (version != self->schema_version)
        sqlite_mirror_destroy(&self->mirror);
    self->schema_version = version;
    self->data_version = data_version(self);
    return true;
}

/* Costs no system call unless the file has changed. */
static void end(session *self, source_call *call)
{
    failure ignored;
    if (self->schema_version < 0 || data_version(self) != self->data_version)
        read_schema_version(self, &ignored);
    if (self->schema_version >= 0)
        call->schema_changed |= self->schema_version !=
                                field_integer(call->guard, "schema_version", self->schema_version);
}

static bool check_in_mirror(session *self, const char *query, bool quoted_strings, failure *why)
{
    if (!read_schema_version(self, why))
        return false;
    if (!self->mirror) {
        json_t *schema = sqlite_read_schema(&self->file, self->rules, NULL, why);
        if (schema)
            self->mirror = sqlite_mirror_new(schema, access_restricts(self->rules), why);
        json_decref(schema);
    }
    return self->mirror && sqlite_mirror_check(self->mirror, query, quoted_strings, why);
}

/* For a query that failed, in *why, on a name that may be a string in double quotes. Old views and
 * people's own queries get SQLite's lenient reading; a model's misspelt column does not. */
static sqlite3_stmt *prepare_leniently(session *self, source_call *call, const char *query,
                                       failure *why)
{
    failure strict = *why;
    failure own;
    /* In the mirror views are tables, so only the query's own strings count. */
    bool blamed = call->by_model && !check_in_mirror(self, query, false, &own) &&
                  own.cause == CAUSE_UNKNOWN_COLUMN;
    sqlite_guard_quoted_strings(&self->file.guard, true);
    sqlite3_stmt *statement = sqlite_guard_prepare(&self->file.guard, query, why);
    if (statement && blamed) {
        sqlite3_finalize(statement);
        *why = own;
        failure_reword(
            why, KIND_INVALID_SQL,
            "%s: double quotes are for names, so check the spelling, or write a string in single "
            "quotes",
            own.message);
        return NULL;
    }
    if (statement)
        json_array_append_new(call->warnings,
                              notice_new("quoted_string",
                                         "a name in double quotes, in the query or in a view, was "
                                         "read as a string: %s",
                                         strict.message));
    return statement;
}

static sqlite3_stmt *prepare(session *self, source_call *call, const char *query, failure *why)
{
    if (access_restricts(self->rules) && !check_in_mirror(self, query, true, why))
        return NULL;
    sqlite3_stmt *statement = sqlite_guard_prepare(&self->file.guard, query, why);
    if (!statement && why->cause == CAUSE_UNKNOWN_COLUMN)
        statement = prepare_leniently(self, call, query, why);
    if (!statement && (self->file.stopped || failure_is(why, KIND_EXECUTION_FAILED)))
        sqlite_file_failed(&self->file, why);
    return statement;
}

static void finalize(session *self, source_call *call, sqlite3_stmt *statement)
{
    sqlite3_finalize(statement);
    sqlite_guard_quoted_strings(&self->file.guard, false);
    end(self, call);
}

static bool check_query(void *opened, source_call *call, const char *query, failure *why)
{
    if (!begin(opened, call, why))
        return false;
    /* Preparing alone would trust the schema as this handle last saw it. */
    json_decref(
        sqlite_file_rows(&((session *)opened)->file, why, "SELECT 1 FROM sqlite_master LIMIT 1"));
    sqlite3_stmt *statement = prepare(opened, call, query, why);
    finalize(opened, call, statement);
    return statement != NULL;
}

/* For a column with no value to judge by, after SQLite's rules of affinity. */
static column_type declared_type(const char *declared)
{
    static const struct {
        const char *word;
        column_type type;
    } affinities[] = {{"INT", COLUMN_INTEGER}, {"BLOB", COLUMN_BINARY}, {"REAL", COLUMN_FLOAT},
                      {"FLOA", COLUMN_FLOAT},  {"DOUB", COLUMN_FLOAT},  {"NUM", COLUMN_FLOAT},
                      {"DEC", COLUMN_FLOAT}};
    for (size_t i = 0; declared && i < COUNT_OF(affinities); i++)
        if (strcasestr(declared, affinities[i].word))
            return affinities[i].type;
    return COLUMN_TEXT;
}

static bytes *read_rows(session *self, source_call *call, sqlite3_stmt *statement, failure *why)
{
    /* The first step compiles the query again if the schema has changed, so it comes first. */
    int status = sqlite3_step(statement);
    int width = sqlite3_column_count(statement);
    table_builder *rows = table_builder_new((size_t)width);
    for (size_t count = 0; status == SQLITE_ROW && !call_table_is_full(call, rows, count);
         count++) {
        for (int i = 0; i < width; i++)
            table_builder_add(rows, sqlite_cell(statement, i));
        status = sqlite3_step(statement);
    }
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        if (self->file.guard.refused)
            *why = self->file.guard.refusal;
        else
            sqlite_file_failed(&self->file, why);
        table_builder_destroy(&rows);
        return NULL;
    }
    for (int i = 0; i < width; i++) {
        const char *name = sqlite3_column_name(statement, i);
        column_type if_empty = declared_type(sqlite3_column_decltype(statement, i));
        table_builder_set_column(rows, (size_t)i, name ? name : "",
                                 table_builder_observed_type(rows, (size_t)i, if_empty));
    }
    return table_builder_finish(&rows, status == SQLITE_ROW);
}

/* With lists, one read transaction holds the schema still from the check to the last row. */
static bool run_if_restricted(session *self, const char *sql, failure *why)
{
    if (!access_restricts(self->rules))
        return true;
    json_t *rows = sqlite_file_rows(&self->file, why, "%s", sql);
    json_decref(rows);
    return rows != NULL;
}

static bytes *run_query(void *opened, source_call *call, const char *query, failure *why)
{
    session *self = opened;
    if (!begin(self, call, why) || !run_if_restricted(self, "BEGIN", why))
        return NULL;
    sqlite3_stmt *statement = prepare(self, call, query, why);
    bytes *rows = statement ? read_rows(self, call, statement, why) : NULL;
    finalize(self, call, statement);
    failure ignored;
    if (!sqlite3_get_autocommit(self->file.handle) &&
        !run_if_restricted(self, "ROLLBACK", &ignored))
        close_file(self);
    return rows;
}

static bool introspect(void *opened, source_call *call, source_catalog *catalog, failure *why)
{
    session *self = opened;
    if (!begin(self, call, why) || !read_schema_version(self, why))
        return false;
    catalog->server_version = text_copy(sqlite3_libversion());
    catalog->guard = json_pack("{sI}", "schema_version", (json_int_t)self->schema_version);
    json_t *schema = sqlite_read_schema(&self->file, self->rules, call->warnings, why);
    access_warn_unmatched(self->rules, call->warnings);
    bool filled =
        schema && sqlite_fill_catalog(&self->file, schema, self->config->options, catalog, why);
    json_decref(schema);
    return filled;
}

static bool probe(void *opened, source_call *call, json_t *checks, failure *why)
{
    if (!begin(opened, call, why) || !read_schema_version(opened, why))
        return false;
    probe_add(checks, "connection", "ok", "the file opens read-only", NULL);
    return true;
}

const driver sqlite_driver = {
    .parse_target = parse_target,
    .confine = path_confine,
    .open = open_session,
    .close = close_session,
    .allow_files = allow_files,
    .check = check_query,
    .query = run_query,
    .introspect = introspect,
    .probe = probe,
};
