#include "executor/source/sqlite_file.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { STEPS_PER_CLOCK_CHECK = 4000, POLL_EVERY_MS = 20, LOCK_RETRY_MS = 10 };
enum { KEPT_STATEMENT_MAX_BYTES = 64 << 10 };

static int must_stop(void *context)
{
    sqlite_file *self = context;
    int64_t now_ms = clock_monotonic_ms();
    if (now_ms < self->next_poll_ms)
        return false;
    self->stopped = !call_may_continue(self->call, &self->stop);
    if (!self->stopped)
        self->next_poll_ms = now_ms + POLL_EVERY_MS;
    return self->stopped;
}

static int wait_for_lock(void *context, int attempts)
{
    sqlite_file *self = context;
    if ((int64_t)attempts * LOCK_RETRY_MS >= self->lock_timeout_ms)
        return false;
    sqlite3_sleep(LOCK_RETRY_MS);
    return !must_stop(self);
}

void sqlite_file_serve(sqlite_file *self, source_call *call)
{
    self->call = call;
    self->stopped = false;
    self->next_poll_ms = clock_monotonic_ms() + POLL_EVERY_MS;
}

/* These are what SQLite makes of a file that the jail keeps from it. */
static void note_missed_file(const sqlite_file *self)
{
    int code = sqlite3_errcode(self->handle);
    if (code == SQLITE_CANTOPEN || code == SQLITE_READONLY)
        self->call->wants_new_jail = true;
}

bool sqlite_file_failed(const sqlite_file *self, failure *why)
{
    if (self->stopped) {
        *why = self->stop;
        return false;
    }
    note_missed_file(self);
    if (sqlite3_errcode(self->handle) == SQLITE_NOMEM) {
        fail(why, KIND_EXECUTION_FAILED,
             "the query needs more than %lld MiB of memory (the setting query_memory_mb)",
             (long long)setting_integer("query_memory_mb"));
        return failure_explain(why, CAUSE_TOO_LARGE, NULL);
    }
    if (sqlite3_errcode(self->handle) == SQLITE_BUSY) {
        fail(why, KIND_EXECUTION_FAILED,
             "the database is locked by a writer, still after %g s (the setting lock_timeout)",
             (double)self->lock_timeout_ms / 1000);
        return failure_explain(why, CAUSE_LOCKED, NULL);
    }
    return sqlite_fail(self->handle, KIND_EXECUTION_FAILED, NULL, why);
}

static json_t *row_to_json(sqlite3_stmt *statement)
{
    json_t *row = json_array();
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        cell value = sqlite_cell(statement, i);
        json_array_append_new(row, value.kind == CELL_INTEGER ? json_integer(value.integer)
                                                              : cell_to_json(value));
    }
    return row;
}

json_t *sqlite_file_rows(sqlite_file *self, failure *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);

    json_t *rows = json_array();
    sqlite3_stmt *statement = NULL;
    self->guard.trusted = true;
    int status = sqlite3_prepare_v2(self->handle, sql, -1, &statement, NULL);
    while (statement && (status = sqlite3_step(statement)) == SQLITE_ROW)
        json_array_append_new(rows, row_to_json(statement));
    if (status != SQLITE_DONE) {
        sqlite_file_failed(self, why);
        json_decref(rows);
        rows = NULL;
    }
    sqlite3_finalize(statement);
    self->guard.trusted = false;
    sqlite3_free(sql);
    return rows;
}

bool sqlite_file_run(sqlite_file *self, sqlite_routine which, int64_t *value, failure *why)
{
    static const char *const texts[ROUTINE_COUNT] = {
        [ROUTINE_BEGIN] = "BEGIN",
        [ROUTINE_SCHEMA_VERSION] = "PRAGMA schema_version",
        [ROUTINE_END] = "ROLLBACK",
    };
    sqlite3_stmt **statement = &self->routines[which];
    self->guard.trusted = true;
    if (!*statement)
        sqlite3_prepare_v2(self->handle, texts[which], -1, statement, NULL);
    int status = *statement ? sqlite3_step(*statement) : SQLITE_ERROR;
    if (status == SQLITE_ROW && value)
        *value = sqlite3_column_int64(*statement, 0);
    bool passed = status == SQLITE_ROW || status == SQLITE_DONE || sqlite_file_failed(self, why);
    sqlite3_reset(*statement);
    self->guard.trusted = false;
    return passed;
}

static void discard_statement(void *statement)
{
    sqlite3_finalize(statement);
}

sqlite3_stmt *sqlite_file_take_kept(sqlite_file *self, const char *query)
{
    sqlite3_stmt *statement = query_cache_take(&self->statements, query);
    if (!statement || sqlite_guard_resume(&self->guard, statement))
        return statement;
    sqlite3_finalize(statement);
    return NULL;
}

void sqlite_file_keep(sqlite_file *self, const char *query, sqlite3_stmt *statement)
{
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    /* A lenient reading depends on who asks, and comes with a warning each time. */
    if (self->guard.takes_quoted_strings ||
        sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_MEMUSED, false) > KEPT_STATEMENT_MAX_BYTES)
        sqlite3_finalize(statement);
    else
        query_cache_put(&self->statements, query, statement, discard_statement);
}

/* Every other character is escaped, so that a name with ? or % in it stays a name. */
static char *file_uri(const source_config *config)
{
    buffer uri = {0};
    buffer_append_text(&uri, "file:");
    for (const unsigned char *at = (const unsigned char *)config->target; *at; at++)
        buffer_printf(&uri, isalnum(*at) || *at == '/' ? "%c" : "%%%02X", *at);
    if (config->options->immutable)
        buffer_append_text(&uri, "?immutable=1");
    return buffer_take(&uri);
}

static bool explain_unreadable(sqlite_file *self, const char *path, failure *why)
{
    int code = sqlite3_extended_errcode(self->handle);
    int system_error = sqlite3_system_errno(self->handle);
    if (code == SQLITE_NOTADB)
        return fail(why, KIND_EXECUTION_FAILED, "%s is not a SQLite database", path);
    if (code == SQLITE_CANTOPEN_SYMLINK)
        return fail(why, KIND_EXECUTION_FAILED,
                    "%s now leads through a symbolic link: add the source again", path);
    note_missed_file(self);
    if ((code & 0xFF) == SQLITE_READONLY)
        return fail(
            why, KIND_EXECUTION_FAILED,
            "SQLite needs to write beside %s to read it: make its folder writable or, if the "
            "file never changes, give the source --immutable",
            path);
    sqlite_file_failed(self, why);
    if ((code & 0xFF) != SQLITE_CANTOPEN)
        return failure_reword(why, why->kind, "cannot read %s: %s", path, why->message);
    failure_explain(why, CAUSE_UNREACHABLE, NULL);
    return failure_reword(why, why->kind, "cannot read %s: %s%s", path,
                          system_error ? strerror(system_error) : why->message,
                          file_jail_keeps_from(path)
                              ? ", though its permissions allow it: the jail may not work on this "
                                "file system (the setting file_jail)"
                              : "");
}

void sqlite_library_start(const char *zone)
{
    /* Once the library has started, this is refused and changes nothing. */
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
    sqlite3_hard_heap_limit64(setting_integer("query_memory_mb") << 20);
    char seeding; /* from /dev/urandom */
    sqlite3_randomness(sizeof seeding, &seeding);
    setenv("TZ", zone, true);
    tzset();
}

bool sqlite_file_open(sqlite_file *self, const source_config *config, source_call *call,
                      failure *why)
{
    struct stat status;
    if (stat(config->target, &status) != 0) {
        fail(why, KIND_EXECUTION_FAILED, "cannot read %s: %s", config->target, strerror(errno));
        return failure_explain(why, CAUSE_UNREACHABLE, NULL);
    }
    if (!S_ISREG(status.st_mode))
        return fail(why, KIND_EXECUTION_FAILED, "%s is not a SQLite database, or even a file",
                    config->target);

    *self = (sqlite_file){.lock_timeout_ms = (int64_t)(setting_number("lock_timeout") * 1000)};
    sqlite_file_serve(self, call);
    AUTO_FREE char *uri = file_uri(config);
    /* The path had no link in it when it was checked against the tenant's folders. */
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOFOLLOW;
    bool opened = sqlite3_open_v2(uri, &self->handle, flags, NULL) == SQLITE_OK;
    if (opened) {
        sqlite3_busy_handler(self->handle, wait_for_lock, self);
        sqlite3_progress_handler(self->handle, STEPS_PER_CLOCK_CHECK, must_stop, self);
        /* Sorts stay in memory, under its limit, so the jail needs no scratch folder. The SELECT
         * reads the schema, which is where a file that is no database fails. */
        opened = sqlite3_exec(self->handle,
                              "PRAGMA query_only = ON; PRAGMA temp_store = MEMORY;"
                              "SELECT 1 FROM sqlite_master LIMIT 1",
                              NULL, NULL, NULL) == SQLITE_OK;
    }
    if (!opened) {
        explain_unreadable(self, config->target, why);
        sqlite_file_close(self);
        return false;
    }
    sqlite_guard_install(&self->guard, self->handle);
    return true;
}

void sqlite_file_close(sqlite_file *self)
{
    if (self->handle)
        sqlite3_progress_handler(self->handle, 0, NULL, NULL);
    for (size_t i = 0; i < ROUTINE_COUNT; i++) {
        sqlite3_finalize(self->routines[i]);
        self->routines[i] = NULL;
    }
    query_cache_clear(&self->statements, discard_statement);
    sqlite3_close(self->handle);
    self->handle = NULL;
}
