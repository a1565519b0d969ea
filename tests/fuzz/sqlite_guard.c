/* What the guard passes changes nothing, even on a handle that could write, and its rows are the
 * same whatever a hidden column holds. */
#include "common/text.h"
#include "executor/guard/sqlite.h"
#include "executor/guard/sqlite_mirror.h"
#include "executor/guard/text.h"
#include <assert.h>
#include <stdint.h>
#include <string.h>

enum { STEPS_MAX = 20000, VALUE_MAX_BYTES = 1000 };

static const char schema_text[] =
    "{\"u\": {\"columns\": [{\"name\": \"a\"}, {\"name\": \"s\"}]},"
    " \"t\": {\"columns\": [{\"name\": \"a\"}, {\"name\": \"s\", \"hidden\": true}]}}";

static int stop(void *context)
{
    (void)context;
    return 1;
}

static void open_database(sqlite_guard *guard, int secret)
{
    sqlite3 *handle = NULL;
    AUTO_BUFFER buffer script = {0};
    buffer_printf(&script,
                  "CREATE TABLE u AS SELECT 1 a, 1 s; CREATE TABLE t AS SELECT 1 a, %d s;"
                  "CREATE TABLE h AS SELECT %d a",
                  secret, secret);
    assert(sqlite3_open(":memory:", &handle) == SQLITE_OK);
    assert(sqlite3_exec(handle, script.data, NULL, NULL, NULL) == SQLITE_OK);
    sqlite_guard_install(guard, handle);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, VALUE_MAX_BYTES);
    sqlite3_progress_handler(handle, STEPS_MAX, stop, NULL);
}

static void run(sqlite_guard *guard, const char *query, buffer *out)
{
    failure why;
    int changes = sqlite3_total_changes(guard->handle);
    sqlite3_stmt *statement = sqlite_guard_prepare(guard, query, &why);
    while (statement && sqlite3_step(statement) == SQLITE_ROW) {
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            const char *text = (const char *)sqlite3_column_text(statement, i);
            buffer_printf(out, "%s|", text ? text : "null");
        }
    }
    sqlite3_finalize(statement);
    assert(sqlite3_total_changes(guard->handle) == changes);
    assert(sqlite3_txn_state(guard->handle, NULL) == SQLITE_TXN_NONE);
}

static bool may_vary(const char *query)
{
    return strcasestr(query, "random") || strcasestr(query, "time") || strcasestr(query, "date") ||
           strcasestr(query, "julianday") || strcasestr(query, "unixepoch");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static sqlite_guard guards[2];
    static sqlite_mirror *mirror;
    failure why;
    if (!mirror) {
        json_auto_t *schema = json_loads(schema_text, 0, NULL);
        mirror = sqlite_mirror_new(schema, true, &why);
        open_database(&guards[0], 1);
        open_database(&guards[1], 2);
    }
    AUTO_BUFFER buffer query = {0};
    buffer_append(&query, data, size);
    if (!query_text_check(buffer_text(&query), size, &why))
        return 0;
    AUTO_BUFFER buffer first = {0};
    AUTO_BUFFER buffer second = {0};
    run(&guards[0], buffer_text(&query), &first);
    run(&guards[1], buffer_text(&query), &second);
    if (sqlite_mirror_check(mirror, buffer_text(&query), 0, true, &why) && !may_vary(query.data))
        assert(text_equal(buffer_text(&first), buffer_text(&second)));
    return 0;
}
