#include "executor/files/engine.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/files/errors.h"
#include "executor/files/values.h"
#include <assert.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

enum { INTERRUPT_EVERY_MS = 5, MEMORY_PER_THREAD_MB = 96, LIBRARY_MB = 64 };

struct duck_engine {
    duck_database *database;
    duck_connection *connection;
    int ended_fd; /* tells the watcher that the statement is over */
};

/* A statement under way, and the thread that stops it. */
typedef struct {
    duck_engine *engine;
    source_call *call;
    pthread_t watcher;
    bool is_watched;
    duck_statement *prepared;
    duck_result result;
} statement;

static const char *const opening_settings[][2] = {
    {"autoinstall_known_extensions", "false"},
    {"autoload_known_extensions", "false"},
    {"allow_community_extensions", "false"},
    {"allow_persistent_secrets", "false"},
    /* It goes by a file's time of writing, which a copy may keep. */
    {"enable_external_file_cache", "false"},
    /* A jail holds only the threads that start after it. */
    {"threads", "1"},
};

duck_engine *engine_open(failure *why)
{
    if (!duck_load(why))
        return NULL;
    duck_config *config = NULL;
    bool is_set = duck.create_config(&config) == 0;
    for (size_t i = 0; is_set && i < COUNT_OF(opening_settings); i++)
        is_set = duck.set_config(config, opening_settings[i][0], opening_settings[i][1]) == 0;
    duck_engine *self = NEW(duck_engine);
    self->ended_fd = eventfd(0, EFD_CLOEXEC);
    char *error = NULL;
    if (!is_set || self->ended_fd < 0 || duck.open_ext(NULL, &self->database, config, &error) ||
        duck.connect(self->database, &self->connection)) {
        fail(why, KIND_EXECUTION_FAILED, "DuckDB did not start: %s", error ? error : "no reason");
        engine_close(&self);
    }
    duck.free(error);
    duck.destroy_config(&config);
    return self;
}

void engine_close(duck_engine **self)
{
    if (!*self)
        return;
    duck.disconnect(&(*self)->connection);
    duck.close(&(*self)->database);
    memory_close_fd(&(*self)->ended_fd);
    free(*self);
    *self = NULL;
}

static void *watch(void *context)
{
    const statement *self = context;
    struct pollfd events[] = {{.fd = self->engine->ended_fd, .events = POLLIN},
                              {.fd = self->call->cancel_fd, .events = POLLIN}};
    while (poll(events, COUNT_OF(events), call_remaining_ms(self->call) + 1) < 0)
        continue;
    /* DuckDB forgets an interrupt that comes between two stages of a statement. */
    while (!events[0].revents) {
        duck.interrupt(self->engine->connection);
        poll(events, 1, INTERRUPT_EVERY_MS);
    }
    return NULL;
}

static void statement_end(statement *self)
{
    duck.destroy_result(&self->result);
    duck.destroy_prepare(&self->prepared);
    if (!self->is_watched)
        return;
    eventfd_t count = 1;
    eventfd_write(self->engine->ended_fd, count);
    pthread_join(self->watcher, NULL);
    eventfd_read(self->engine->ended_fd, &count);
}

#define AUTO_STATEMENT __attribute__((cleanup(statement_end)))

static bool statement_prepare(statement *self, const char *sql, failure *why)
{
    if (!call_may_continue(self->call, why))
        return false;
    self->is_watched = pthread_create(&self->watcher, NULL, watch, self) == 0;
    if (!self->is_watched)
        return fail(why, KIND_OVERLOADED, "the executor cannot start a thread");
    if (duck.prepare(self->engine->connection, sql, &self->prepared) == 0)
        return true;
    return call_may_continue(self->call, why) &&
           duck_explain(duck.prepare_error(self->prepared), sql, why);
}

static bool statement_is_sound(statement *self, failure *why)
{
    const char *error = duck.result_error(&self->result);
    return !error || (call_may_continue(self->call, why) && duck_explain(error, NULL, why));
}

/* False when the sink wants no more. */
static bool pass_chunk(duck_chunk *chunk, vector_reader *readers, size_t width, row_sink *sink,
                       void *context)
{
    for (size_t i = 0; i < width; i++) {
        duck_vector *vector = duck.data_chunk_get_vector(chunk, i);
        readers[i].data = duck.vector_get_data(vector);
        readers[i].validity = duck.vector_get_validity(vector);
    }
    AUTO_FREE cell *cells = memory_new(width, sizeof *cells);
    for (size_t row = 0, count = duck.data_chunk_get_size(chunk); row < count; row++) {
        for (size_t i = 0; i < width; i++)
            cells[i] = vector_cell(&readers[i], row);
        if (!sink(context, cells, width))
            return false;
    }
    return true;
}

static bool statement_pass_rows(statement *self, row_sink *sink, void *context, failure *why)
{
    size_t width = duck.column_count(&self->result);
    AUTO_FREE vector_reader *readers = memory_new(width, sizeof *readers);
    for (size_t i = 0; i < width; i++) {
        readers[i] = vector_reader_for(&self->result, i);
        if (duck_type_cast(readers[i].type))
            return fail(why, KIND_EXECUTION_FAILED, "a column changed its type as the query ran");
    }
    for (duck_chunk *chunk; (chunk = duck.fetch_chunk(self->result));) {
        bool wants_more = pass_chunk(chunk, readers, width, sink, context);
        duck.destroy_data_chunk(&chunk);
        if (!wants_more)
            return true;
    }
    /* An interrupted stream may end as a whole one does. */
    return statement_is_sound(self, why) && call_may_continue(self->call, why);
}

static bool statement_execute(statement *self, failure *why)
{
    const bound_values *values = &self->call->values;
    for (size_t i = 0; i < duck.nparams(self->prepared); i++)
        if (i >= values->count || !duck_bind(self->prepared, i + 1, &values->items[i]))
            return fail(why, KIND_INVALID_SQL, "the query has a parameter with no value");
    return duck.execute_prepared_streaming(self->prepared, &self->result) == 0 ||
           (statement_is_sound(self, why) && duck_explain(NULL, NULL, why));
}

bool engine_read(duck_engine *self, source_call *call, const char *sql, row_sink *sink,
                 void *context, failure *why)
{
    AUTO_STATEMENT statement running = {.engine = self, .call = call};
    return statement_prepare(&running, sql, why) && statement_execute(&running, why) &&
           statement_pass_rows(&running, sink, context, why);
}

static bool collect_row(void *context, const cell *cells, size_t count)
{
    json_t *row = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(row, cell_to_json(cells[i]));
    json_array_append_new(context, row);
    return true;
}

__attribute__((format(printf, 4, 0))) static json_t *
collect(duck_engine *self, source_call *call, failure *why, const char *format, va_list arguments)
{
    AUTO_BUFFER buffer sql = {0};
    buffer_vprintf(&sql, format, arguments);
    json_auto_t *rows = json_array();
    return engine_read(self, call, sql.data, collect_row, rows, why) ? json_incref(rows) : NULL;
}

json_t *engine_rows(duck_engine *self, source_call *call, failure *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *rows = collect(self, call, why, format, arguments);
    va_end(arguments);
    return rows;
}

bool engine_run(duck_engine *self, source_call *call, failure *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_auto_t *rows = collect(self, call, why, format, arguments);
    va_end(arguments);
    return rows != NULL;
}

const char *row_text(const json_t *row, size_t column)
{
    return json_string_value(json_array_get(row, column));
}

void result_columns_release(result_columns *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i].name);
    free(self->items);
    *self = (result_columns){0};
}

static result_column column_of(const char *name, duck_type type)
{
    return (result_column){text_copy(name ? name : ""), duck_type_in_answer(type),
                           duck_type_cast(type)};
}

/* The types of a query with marks follow from the values, which only running it takes in. */
static bool describe_with_values(duck_engine *self, source_call *call, const char *query,
                                 result_columns *out, failure *why)
{
    AUTO_FREE char *sql = text_format("FROM (%s\n) LIMIT 0", query);
    AUTO_STATEMENT statement empty = {.engine = self, .call = call};
    if (!statement_prepare(&empty, sql, why) || !statement_execute(&empty, why))
        return false;
    for (size_t i = 0; i < duck.column_count(&empty.result); i++)
        *LIST_ADD(out) =
            column_of(duck.column_name(&empty.result, i), duck.column_type(&empty.result, i));
    return true;
}

static bool describe_as_bound(duck_engine *self, source_call *call, const char *query,
                              result_columns *out, failure *why)
{
    AUTO_STATEMENT statement bound = {.engine = self, .call = call};
    if (!statement_prepare(&bound, query, why))
        return false;
    for (size_t i = 0; i < duck.prepared_statement_column_count(bound.prepared); i++) {
        char *name = duck.prepared_statement_column_name(bound.prepared, i);
        *LIST_ADD(out) = column_of(name, duck.prepared_statement_column_type(bound.prepared, i));
        duck.free(name);
    }
    return true;
}

bool engine_describe(duck_engine *self, source_call *call, const char *query, result_columns *out,
                     failure *why)
{
    /* This comes first in any case, since it places an error in the query's own text. */
    if (!describe_as_bound(self, call, query, out, why))
        return false;
    if (call->values.count == 0)
        return true;
    result_columns_release(out);
    return describe_with_values(self, call, query, out, why);
}

/* The C interface cannot write a list, a struct or an interval as text. DuckDB keeps a subquery's
 * order. */
bool engine_read_cast(duck_engine *self, source_call *call, const char *query,
                      const result_columns *columns, row_sink *sink, void *context, failure *why)
{
    AUTO_BUFFER buffer sql = {0};
    bool has_casts = false;
    for (size_t i = 0; i < columns->count; i++) {
        const char *cast = columns->items[i].cast;
        buffer_printf(&sql, "%s#%zu%s", i > 0 ? ", " : "SELECT ", i + 1, cast ? cast : "");
        has_casts |= cast != NULL;
    }
    buffer_printf(&sql, " FROM (%s\n)", query);
    if (engine_read(self, call, has_casts ? sql.data : query, sink, context, why))
        return true;
    /* A thread that fails interrupts the others, and a stream that has begun may report only that.
     * The same work with one row for its result fails before any stream begins. */
    failure cause;
    if (text_equal(why->message, "Interrupted!") &&
        !engine_run(self, call, &cause, "SELECT max(hash(COLUMNS(*)))::HUGEINT FROM (%s\n)", query))
        *why = cause;
    return false;
}

static char *quote(const char *text, char mark)
{
    buffer quoted = {0};
    buffer_append_char(&quoted, mark);
    for (; *text; text++) {
        if (*text == mark)
            buffer_append_char(&quoted, mark);
        buffer_append_char(&quoted, *text);
    }
    buffer_append_char(&quoted, mark);
    return buffer_take(&quoted);
}

char *duck_quote_text(const char *text)
{
    return quote(text, '\'');
}

char *duck_quote_name(const char *name)
{
    return quote(name, '"');
}

static int64_t thread_count(int64_t memory_mb)
{
    cpu_set_t cores;
    int64_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return MAX(1, MIN(count, memory_mb / MEMORY_PER_THREAD_MB));
}

static void add_setting(text_list *settings, char *assignment)
{
    *LIST_ADD(settings) = assignment;
}

static void add_paths(text_list *settings, const engine_bounds *bounds)
{
    AUTO_FREE char *spill = duck_quote_text(bounds->spill);
    AUTO_FREE char *folder = duck_quote_text(bounds->folder);
    AUTO_BUFFER buffer paths = {0};
    for (size_t i = 0; i < bounds->paths.count; i++) {
        AUTO_FREE char *path = duck_quote_text(bounds->paths.items[i]);
        buffer_printf(&paths, "%s%s", i > 0 ? ", " : "", path);
    }
    add_setting(settings, text_format("temp_directory = %s", spill));
    add_setting(settings, text_format("allowed_directories = [%s]", folder));
    add_setting(settings, text_format("allowed_paths = [%s]", buffer_text(&paths)));
}

bool engine_lock(duck_engine *self, source_call *call, const engine_bounds *bounds, failure *why)
{
    /* DuckDB counts neither its own code nor all that it allocates. */
    long long memory_mb = MAX(setting_integer("query_memory_mb") - LIBRARY_MB, LIBRARY_MB) * 3 / 4;
    AUTO_FREE char *zone = duck_quote_text(bounds->timezone);
    AUTO_TEXTS text_list settings = {0};
    text_list_add(&settings, "errors_as_json = true");
    text_list_add(&settings, "ieee_floating_point_ops = false"); /* 1 / 0 is NULL, not infinity */
    add_setting(&settings, text_format("TimeZone = %s", zone));
    add_setting(&settings, text_format("memory_limit = '%lldMiB'", memory_mb));
    add_setting(&settings, text_format("max_temp_directory_size = '%lldMiB'",
                                       (long long)setting_integer("file_spill_mb")));
    add_setting(&settings, text_format("threads = %lld", (long long)thread_count(memory_mb)));
    add_paths(&settings, bounds);
    text_list_add(&settings, "enable_external_access = false");
    text_list_add(&settings, "lock_configuration = true");
    for (size_t i = 0; i < settings.count; i++)
        if (!engine_run(self, call, why, "SET %s", settings.items[i]))
            return false;
    return true;
}
