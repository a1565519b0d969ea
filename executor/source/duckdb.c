/* Files of tables, and folders of them, as a source. executor/files/ reads them. */
#include "executor/guard/duckdb.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/text.h"
#include "executor/files/description.h"
#include "executor/files/library.h"
#include "executor/guard/text.h"
#include "executor/source/options.h"
#include <string.h>

enum { CHECK_TIMEOUT_MS = 30000 };

typedef struct {
    const source_config *config;
    workspace *files; /* NULL after it failed to be replaced */
    bool is_jailed;
} session;

static void *open_session(const source_config *config, source_call *call, failure *why)
{
    if (config->options->functions.count > 0) {
        fail(why, KIND_INVALID_REQUEST, "a source of files has no functions of its own to allow");
        return NULL;
    }
    workspace *files = workspace_open(config, call, why);
    if (!files)
        return NULL;
    session *self = NEW(session);
    *self = (session){.config = config, .files = files};
    return self;
}

static void close_session(void *opened)
{
    session *self = opened;
    workspace_close(&self->files);
    free(self);
}

static void allow_files(void *opened, file_jail *jail)
{
    session *self = opened;
    workspace_allow_files(self->files, jail);
    self->is_jailed = true;
}

static void go_idle(void *opened)
{
    const session *self = opened;
    if (self->files)
        workspace_rest(self->files);
}

/* A jail holds the files that there were when it closed. */
static bool give_way(const session *self, source_call *call, failure *why)
{
    call->wants_new_jail = true;
    return listing_was_overwritten(self->config->target, why);
}

/* Makes the tables those of the files as they are now. */
static bool begin(session *self, source_call *call, failure *why)
{
    if (!self->files || workspace_is_stale(self->files)) {
        if (self->is_jailed)
            return give_way(self, call, why);
        workspace_close(&self->files);
        self->files = workspace_open(self->config, call, why);
    }
    if (!self->files)
        return false;
    const char *described = field_text(call->guard, "files");
    call->schema_changed |= described && !text_equal(described, self->files->listing.version.hex);
    if (workspace_load(self->files, call, why))
        return true;
    call->wants_new_jail |= why->cause == CAUSE_BUSY;
    return false;
}

/* A query that has passed the guard and been bound. */
typedef struct {
    const char *query;
    const table_list *tables;
    json_t *cautions; /* about the tables that it reads */
    char *text;
    result_columns columns;
} checked_query;

static void checked_query_release(checked_query *self)
{
    json_decref(self->cautions);
    free(self->text);
    result_columns_release(&self->columns);
}

#define AUTO_CHECKED __attribute__((cleanup(checked_query_release)))

static bool no_such_table(const char *schema, const char *name, failure *why)
{
    return query_refuse(why, CAUSE_UNKNOWN_TABLE, "no such table: %s%s%s", schema ? schema : "",
                        schema ? "." : "", name);
}

static bool judge_table(void *context, const char *schema, const char *name, failure *why)
{
    const checked_query *self = context;
    const file_table *found = tables_find(self->tables, schema, name);
    if (!found)
        return no_such_table(schema, name, why);
    if (found->refusal)
        return fail(why, KIND_EXECUTION_FAILED, "the table %s cannot be read: %s", found->name,
                    found->refusal);
    file_table_warn(found, REMARK_DOUBTFUL, "file_doubtful", self->query, self->cautions);
    return true;
}

static bool check(session *self, source_call *call, const char *query, checked_query *out,
                  failure *why)
{
    if (!begin(self, call, why))
        return false;
    duck_engine *engine = self->files->engine;
    *out =
        (checked_query){.query = query, .tables = &self->files->tables, .cautions = json_array()};
    out->text = duckdb_guard(engine, call, query, judge_table, out, why);
    if (!out->text || !engine_describe(engine, call, out->text, &out->columns, why))
        return false;
    return out->columns.count <= TABLE_COLUMNS_MAX ||
           query_refuse(why, CAUSE_TOO_LARGE, "a result has at most %d columns", TABLE_COLUMNS_MAX);
}

static bool check_query(void *opened, source_call *call, const char *query, failure *why)
{
    AUTO_CHECKED checked_query checked = {0};
    return check(opened, call, query, &checked, why);
}

typedef struct {
    source_call *call;
    const result_columns *columns;
    table_builder *rows;
    size_t count;
    bool is_cut;
} answer_rows;

/* A sum may outgrow 64 bits. Such a cell comes as text, which makes its column mixed. */
static void label_column(answer_rows *self, size_t index)
{
    const result_column *column = &self->columns->items[index];
    bool is_mixed =
        column->type == COLUMN_INTEGER &&
        table_builder_observed_type(self->rows, index, COLUMN_INTEGER) != COLUMN_INTEGER;
    table_builder_set_column(self->rows, index, column->name,
                             is_mixed ? COLUMN_MIXED : column->type);
}

static bool add_row(void *context, const cell *cells, size_t count)
{
    answer_rows *self = context;
    self->is_cut = call_table_is_full(self->call, self->rows, self->count++);
    for (size_t i = 0; !self->is_cut && i < count; i++) {
        table_builder_add(self->rows, cells[i]);
        if (cells[i].kind == CELL_TEXT && self->columns->items[i].type == COLUMN_INTEGER)
            label_column(self, i);
    }
    return !self->is_cut;
}

static bytes *run_query(void *opened, source_call *call, const char *query, failure *why)
{
    session *self = opened;
    AUTO_CHECKED checked_query checked = {0};
    if (!check(self, call, query, &checked, why))
        return NULL;
    answer_rows answer = {call, &checked.columns, .rows = table_builder_new(checked.columns.count)};
    for (size_t i = 0; i < checked.columns.count; i++)
        label_column(&answer, i);
    bool is_read = engine_read_cast(self->files->engine, call, checked.text, &checked.columns,
                                    add_row, &answer, why);
    if (workspace_was_overwritten(self->files) || (!is_read && workspace_is_stale(self->files)))
        is_read = listing_was_overwritten(self->config->target, why);
    if (!is_read) {
        table_builder_destroy(&answer.rows);
        return NULL;
    }
    json_array_extend(call->warnings, checked.cautions);
    return table_builder_finish(&answer.rows, answer.is_cut);
}

static bool introspect(void *opened, source_call *call, source_catalog *catalog, failure *why)
{
    session *self = opened;
    if (!begin(self, call, why))
        return false;
    catalog->server_version = text_copy(duck.library_version() + strlen("v"));
    catalog->guard = json_pack("{ss}", "files", self->files->listing.version.hex);
    return workspace_describe(self->files, call, catalog, why);
}

static bool probe(void *opened, source_call *call, json_t *checks, failure *why)
{
    const session *self = opened;
    if (!begin(opened, call, why))
        return false;
    probe_add(checks, "connection", "ok", "the files open read-only", NULL);
    for (size_t i = 0; checks && i < self->files->tables.count; i++) {
        const file_table *each = &self->files->tables.items[i];
        if (!each->is_shown || !each->refusal)
            continue;
        AUTO_FREE char *message = text_format("%s cannot be read: %s", each->name, each->refusal);
        probe_add(checks, "table", "warning", message, NULL);
    }
    return true;
}

/* DuckDB reads a name that it does not know as a path, and has views of itself. */
static bool judge_any_table(void *context, const char *schema, const char *name, failure *why)
{
    (void)context;
    static const char *const own_starts[] = {"duckdb_", "sqlite_", "pragma_", "pg_",
                                             "information_"};
    AUTO_FREE char *path = text_format("%s.%s", schema ? schema : "", name);
    bool is_plain = !strpbrk(name, "./") && (!schema || file_format_of(path) == FILE_NONE);
    for (size_t i = 0; i < COUNT_OF(own_starts); i++)
        is_plain &= strncasecmp(schema ? schema : name, own_starts[i], strlen(own_starts[i])) != 0;
    return is_plain || no_such_table(schema, name, why);
}

static bool guard(const char *query, size_t size, failure *why)
{
    (void)size;
    static duck_engine *engine;
    source_call call = {.timeout_ms = CHECK_TIMEOUT_MS,
                        .deadline_ms = clock_monotonic_ms() + CHECK_TIMEOUT_MS,
                        .cancel_fd = -1};
    if (!engine)
        engine = engine_open(why);
    AUTO_FREE char *passed =
        engine ? duckdb_guard(engine, &call, query, judge_any_table, NULL, why) : NULL;
    return passed != NULL;
}

const driver duckdb_driver = {
    .parse_target = path_parse_target,
    .confine = path_confine,
    .claims = path_is_for_duckdb,
    .guard = guard,
    .open = open_session,
    .close = close_session,
    .idle = go_idle,
    .allow_files = allow_files,
    .marks = MARKS_DOLLAR,
    .check = check_query,
    .query = run_query,
    .introspect = introspect,
    .probe = probe,
};
