/* SQLite as a source. */
#include "common/digest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/sqlite_mirror.h"
#include "executor/source/file_stamp.h"
#include "executor/source/options.h"
#include "executor/source/sqlite_collations.h"
#include "executor/source/sqlite_schema.h"
#include "executor/source/sqlite_side_files.h"
#include <string.h>

typedef struct {
    const source_config *config;
    access_rules *rules;
    sqlite_file file;
    file_stamp stamp; /* of the file as it was opened */
    bool uses_log;
    bool may_be_reused;
    sqlite_mirror *mirror;  /* made when first needed, for `schema` */
    int64_t schema_version; /* -1 until this handle has read it */
    digest schema;          /* another file may have the same version */
} session;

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

static void close_session(void *opened)
{
    session *self = opened;
    sqlite_mirror_destroy(&self->mirror);
    sqlite_file_close(&self->file);
    access_destroy(&self->rules);
    free(self);
}

static void allow_files(void *opened, file_jail *jail)
{
    const session *self = opened;
    sqlite_allow_files(self->config, jail);
}

/* An open handle stops a writer's last checkpoint. The log would then stay, and be applied to a
 * file that is moved into this one's place. */
static void go_idle(void *opened)
{
    session *self = opened;
    if (!self->file.handle)
        sqlite_drop_locks(self->config);
    else if (self->uses_log)
        sqlite_file_close(&self->file);
}

static bool read_journal_mode(session *self, failure *why)
{
    json_auto_t *mode = sqlite_file_rows(&self->file, why, "PRAGMA journal_mode");
    self->uses_log =
        text_equal(json_string_value(json_array_get(json_array_get(mode, 0), 0)), "wal");
    return mode != NULL;
}

/* SQLite trusts the pages that it has cached unless the header's counter differs, which it need not
 * in a file that was copied over this one. So a handle does not outlive any change. */
static bool open_current_file(session *self, source_call *call, failure *why)
{
    file_stamp now = file_stamp_of(self->config->target);
    if (self->file.handle && self->may_be_reused && file_stamp_equal(now, self->stamp)) {
        sqlite_file_serve(&self->file, call);
        return true;
    }
    sqlite_file_close(&self->file);
    call->schema_changed |=
        self->stamp.inode && now.inode && !file_stamp_same_file(now, self->stamp);
    self->stamp = now;
    self->schema_version = -1;
    self->may_be_reused = false;
    if (!sqlite_file_open(&self->file, self->config, call, why) || !read_journal_mode(self, why))
        return false;
    self->may_be_reused = !self->uses_log && !file_stamp_is_fresh(now);
    return true;
}

static bool read_schema_digest(session *self, failure *why)
{
    json_auto_t *rows = sqlite_file_rows(&self->file, why, "SELECT sql FROM sqlite_master");
    if (!rows)
        return false;
    AUTO_BUFFER buffer text = {0};
    json_append(&text, rows);
    digest now = digest_of(text.data, text.size);
    if (!text_equal(now.hex, self->schema.hex))
        sqlite_mirror_destroy(&self->mirror);
    self->schema = now;
    return true;
}

static bool read_schema_version(session *self, failure *why)
{
    int64_t version = 0;
    if (!sqlite_file_run(&self->file, ROUTINE_SCHEMA_VERSION, &version, why) ||
        (version != self->schema_version && !read_schema_digest(self, why)))
        return false;
    self->schema_version = version;
    return true;
}

static bool is_catalog_stale(const session *self, const json_t *guard)
{
    if (field(guard, "schema"))
        return !text_equal(field_text(guard, "schema"), self->schema.hex);
    return self->schema_version != field_integer(guard, "schema_version", self->schema_version);
}

/* Opens the file as it is now, in a read transaction that holds it still until `end`. */
static bool begin(session *self, source_call *call, failure *why)
{
    if (!open_current_file(self, call, why))
        return false;
    bool is_locked =
        sqlite_file_run(&self->file, ROUTINE_BEGIN, NULL, why) && read_schema_version(self, why);
    file_stamp now = file_stamp_of(self->config->target);
    bool is_same = file_stamp_equal(now, self->stamp);
    if (!is_locked || (!is_same && !read_journal_mode(self, why))) {
        sqlite_file_close(&self->file);
        return false;
    }
    call->schema_changed |= is_catalog_stale(self, call->guard);
    self->may_be_reused &= is_same;
    self->stamp = now;
    return true;
}

static void end(session *self)
{
    failure ignored;
    if (!sqlite_file_run(&self->file, ROUTINE_END, NULL, &ignored))
        sqlite_file_close(&self->file);
}

/* Our lock keeps SQLite's writers out, but not `cp`. With a log, checkpoints write at any time. */
static bool check_unchanged(const session *self, failure *why)
{
    if (self->uses_log || file_stamp_equal(self->stamp, file_stamp_of(self->config->target)))
        return true;
    fail(why, KIND_EXECUTION_FAILED, "%s was overwritten while it was read", self->config->target);
    return failure_explain(why, CAUSE_BUSY, NULL);
}

static bool check_in_mirror(session *self, const char *query, bool quoted_strings, failure *why)
{
    if (!self->mirror) {
        json_t *schema = sqlite_read_schema(&self->file, self->rules, NULL, why);
        if (schema)
            self->mirror = sqlite_mirror_new(schema, access_restricts(self->rules), why);
        json_decref(schema);
    }
    return self->mirror &&
           sqlite_mirror_check(self->mirror, query, self->file.guard.marks, quoted_strings, why);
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

static sqlite3_stmt *prepare_in_file(session *self, source_call *call, const char *query,
                                     failure *why)
{
    sqlite3_stmt *statement = sqlite_guard_prepare(&self->file.guard, query, why);
    if (!statement && why->cause == CAUSE_UNKNOWN_COLUMN)
        statement = prepare_leniently(self, call, query, why);
    return statement;
}

static sqlite3_stmt *prepare(session *self, source_call *call, const char *query, failure *why)
{
    self->file.guard.marks = call->values.count;
    if (access_restricts(self->rules) && !check_in_mirror(self, query, true, why))
        return NULL;
    /* While the handle may be reused the file has not changed, so neither has the guard's word. */
    sqlite3_stmt *statement =
        self->may_be_reused ? sqlite_file_take_kept(&self->file, query) : NULL;
    if (!statement)
        statement = prepare_in_file(self, call, query, why);
    if (!statement && sqlite_lacks_collation(&self->file)) {
        self->may_be_reused = false;
        sqlite_guard_quoted_strings(&self->file.guard, false);
        if (!sqlite_cover_collations(&self->file, why))
            return NULL;
        statement = prepare_in_file(self, call, query, why);
    }
    if (!statement && (self->file.stopped || failure_is(why, KIND_EXECUTION_FAILED)))
        sqlite_file_failed(&self->file, why);
    return statement;
}

static void finish(session *self, const char *query, sqlite3_stmt *statement)
{
    if (statement && self->may_be_reused)
        sqlite_file_keep(&self->file, query, statement);
    else
        sqlite3_finalize(statement);
    sqlite_guard_quoted_strings(&self->file.guard, false);
    end(self);
}

static bool check_query(void *opened, source_call *call, const char *query, failure *why)
{
    if (!begin(opened, call, why))
        return false;
    sqlite3_stmt *statement = prepare(opened, call, query, why);
    finish(opened, query, statement);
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

/* The types follow from the values so far. */
static void label_columns(table_builder *rows, sqlite3_stmt *statement)
{
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *name = sqlite3_column_name(statement, i);
        column_type if_empty = declared_type(sqlite3_column_decltype(statement, i));
        table_builder_set_column(rows, (size_t)i, name ? name : "",
                                 table_builder_observed_type(rows, (size_t)i, if_empty));
    }
}

static bytes *read_rows(session *self, source_call *call, sqlite3_stmt *statement, failure *why)
{
    /* The first step compiles the query again if the schema has changed, so it comes first. */
    int status = sqlite3_step(statement);
    int width = sqlite3_column_count(statement);
    table_builder *rows = table_builder_new((size_t)width);
    label_columns(rows, statement);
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
    label_columns(rows, statement);
    return table_builder_finish(&rows, status == SQLITE_ROW);
}

/* SQLite has no exact fractions and no dates: it reads them as it would their literals. */
static int bind_value(sqlite3_stmt *statement, int number, const bound_value *value)
{
    switch (value->type) {
    case BOUND_NULL:
        return sqlite3_bind_null(statement, number);
    case BOUND_BOOLEAN:
    case BOUND_INTEGER:
        return sqlite3_bind_int64(statement, number, value->integer);
    case BOUND_DECIMAL:
        return sqlite3_bind_double(statement, number, strtod(value->text, NULL));
    case BOUND_TEXT:
    case BOUND_DATE:
        break;
    }
    return sqlite3_bind_text(statement, number, value->text, -1, SQLITE_STATIC);
}

static bool bind_values(sqlite3_stmt *statement, const bound_values *values, failure *why)
{
    for (size_t i = 0; i < values->count; i++)
        if (bind_value(statement, (int)i + 1, &values->items[i]) != SQLITE_OK)
            return sqlite_fail(sqlite3_db_handle(statement), KIND_INVALID_SQL, NULL, why);
    return true;
}

static bytes *run_query(void *opened, source_call *call, const char *query, failure *why)
{
    session *self = opened;
    if (!begin(self, call, why))
        return NULL;
    sqlite3_stmt *statement = prepare(self, call, query, why);
    bytes *rows = statement && bind_values(statement, &call->values, why)
                      ? read_rows(self, call, statement, why)
                      : NULL;
    if (!check_unchanged(self, why))
        bytes_release(&rows);
    finish(self, query, statement);
    return rows;
}

static bool introspect(void *opened, source_call *call, source_catalog *catalog, failure *why)
{
    session *self = opened;
    /* No transaction, which would keep writers waiting for all the sampling. */
    if (!open_current_file(self, call, why) || !read_schema_version(self, why))
        return false;
    catalog->server_version = text_copy(sqlite3_libversion());
    catalog->guard = json_pack("{sIss}", "schema_version", (json_int_t)self->schema_version,
                               "schema", self->schema.hex);
    json_t *schema = sqlite_read_schema(&self->file, self->rules, call->warnings, why);
    access_warn_unmatched(self->rules, call->warnings);
    bool filled =
        schema && sqlite_fill_catalog(&self->file, schema, self->config->options, catalog, why);
    json_decref(schema);
    return filled;
}

static bool probe(void *opened, source_call *call, json_t *checks, failure *why)
{
    if (!open_current_file(opened, call, why) || !read_schema_version(opened, why))
        return false;
    probe_add(checks, "connection", "ok", "the file opens read-only", NULL);
    return true;
}

const driver sqlite_driver = {
    .parse_target = path_parse_target,
    .confine = path_confine,
    .open = open_session,
    .close = close_session,
    .idle = go_idle,
    .allow_files = allow_files,
    .marks = MARKS_NUMBERED,
    .check = check_query,
    .query = run_query,
    .introspect = introspect,
    .probe = probe,
};
