#include "executor/reader/reader.h"
#include "common/clock.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/advice/advice.h"
#include "executor/guard/text.h"
#include "executor/reader/binding.h"
#include "executor/reader/connect.h"
#include "executor/reader/result.h"
#include "proto/table_header.h"
#include "sql/result_origin.h"
#include <assert.h>
#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

/* Of a result that is held whole. */
enum { RESULT_USUAL_MB = 256, RESULT_MAX_MB = 400 };
enum { TRIM_AFTER_BYTES = 1 << 20, SPARE_BYTES = 128 << 20 };

typedef struct {
    seat seats[READER_SEATS];
    reader_ends ends;
    size_t byte_cap;
    bool is_jailed;
} reader;

/* One order being carried out. */
typedef struct {
    const order *given;
    seat *at;
    int reports_fd;
    source_call call;
    order_report report;
    channel_parts parts;
    query_result result; /* that an attempt gave, until it is taken */
    failure why;
} work;

static advice advice_for(work *self)
{
    return (advice){
        .given = self->given,
        .options = self->at->config.options,
        .known = &self->at->known,
        .looks = {.engine = self->at->engine, .session = self->at->session, .call = &self->call},
        .report = &self->report};
}

/* The query as text, unless it holds a NUL or is otherwise no query. */
static const char *text_of(work *self, const json_t *sql)
{
    const char *query = json_string_value(sql);
    return query_text_check(query, json_string_length(sql), &self->why) ? query : NULL;
}

static bool check_marked(void *context, const char *query, failure *why)
{
    work *self = context;
    const seat *at = self->at;
    return driver_admits(at->engine, query, why) &&
           (!at->engine->check || at->engine->check(at->session, &self->call, query, why));
}

static bool attempt_check(void *context, const char *query, failure *why)
{
    work *self = context;
    return binding_attempt(self->at, &self->call, self->given->params, query, check_marked, self,
                           why);
}

static bool run_check(work *self)
{
    for (size_t i = 0; i < self->given->queries.count; i++) {
        const order_query *entry = &self->given->queries.items[i];
        const char *query = text_of(self, entry->sql);
        AUTO_ADVICE advice stage = advice_for(self);
        if (!query || !advice_attempt(&stage, entry->id, query, attempt_check, self, &self->why)) {
            self->report.step = text_copy(entry->id);
            return false;
        }
    }
    return true;
}

static bool query_marked(void *context, const char *query, failure *why)
{
    work *self = context;
    const seat *at = self->at;
    query_means means = {at->engine, at->session, &self->call, self->given, self->reports_fd};
    /* Once rows have left, the first attempt's failure stands. */
    return self->result.sent == 0 && driver_admits(at->engine, query, why) &&
           result_read(means, query, &self->result, why);
}

static bool attempt_query(void *context, const char *query, failure *why)
{
    work *self = context;
    return binding_attempt(self->at, &self->call, self->given->params, query, query_marked, self,
                           why);
}

static void add_format(json_t *header, const table *rows, advice *stage)
{
    /* One row makes no chart, whatever its columns are. */
    AUTO_ORIGIN result_origin origin =
        sql_result_origin(table_row_count(rows) > 1 ? advice_query(stage) : NULL);
    table_header_add_format(header, rows, &origin);
}

static bool run_query(work *self)
{
    const char *query = text_of(self, self->given->sql);
    AUTO_ADVICE advice stage = advice_for(self);
    if (!query || !advice_attempt(&stage, NULL, query, attempt_query, self, &self->why))
        return false;
    AUTO_QUERY_RESULT query_result result = self->result;
    if (self->given->format && result_start_is_telling(&result))
        add_format(result.header, result.first, &stage);
    self->report.outputs = json_pack("[O]", result.header);
    if (self->given->preview > 0)
        self->report.preview = preview_new(result.first, (size_t)self->given->preview);
    advice_judge(&stage, result.first);
    self->parts.items[0] = bytes_retain(result.last);
    return true;
}

static bool run_probe(work *self)
{
    seat *at = self->at;
    if (self->given->knock)
        return seat_open(at, &self->call, &self->why) &&
               at->engine->probe(at->session, &self->call, NULL, &self->why);
    json_t *checks = self->report.checks = json_array();
    if (!seat_open(at, &self->call, &self->why) ||
        !at->engine->probe(at->session, &self->call, checks, &self->why))
        probe_add(checks, "connection", "error", self->why.message,
                  "Check that the database is running and that this executor can reach it.");
    else if (at->jail_gap)
        probe_add(checks, "jail", "warning", at->jail_gap,
                  "Add only files that you trust, or run the executor with file_jail on, under "
                  "Linux 5.13 or later with Landlock and seccomp.");
    else if (at->is_jailed)
        probe_add(checks, "jail", "ok", "the process that reads the file is jailed", NULL);
    return true;
}

static bool carry_out(work *self)
{
    switch (self->given->kind) {
    case ORDER_QUERY:
        return seat_open(self->at, &self->call, &self->why) && run_query(self);
    case ORDER_CHECK:
        return seat_open(self->at, &self->call, &self->why) && run_check(self);
    case ORDER_CONNECT:
        return connect_read_catalog(self->at, &self->call, &self->report, &self->parts, &self->why);
    case ORDER_PROBE:
        return run_probe(self);
    case ORDER_RESOLVE:
        break;
    }
    return connect_resolve(self->given, &self->report, &self->why);
}

static source_call call_for(const reader *self, const order *given)
{
    return (source_call){.run = given->run,
                         .by_model = given->by_model,
                         .timeout_ms = given->timeout_ms,
                         .deadline_ms = clock_monotonic_ms() + given->timeout_ms - given->spent_ms,
                         .cancel_fd = self->ends.cancel,
                         .row_cap = (size_t)given->row_cap,
                         .byte_cap = self->byte_cap,
                         .warnings = json_array()};
}

/* False when the executor is gone. */
static bool serve_order(reader *self, const order *given, const channel_parts *documents, seat *at)
{
    if (given->source)
        seat_fill(at, given, documents);
    at->used_ms = clock_monotonic_ms();
    work under_way = {
        .given = given, .at = at, .reports_fd = self->ends.reports, .call = call_for(self, given)};
    order_report *report = &under_way.report;
    shape_init(&order_report_shape, report);
    at->config.asker = given->asker;
    if (!carry_out(&under_way))
        report->error = failure_copy(&under_way.why);
    at->config.asker = NULL;
    if (at->session && at->engine->idle)
        at->engine->idle(at->session);
    report->interrupted = under_way.call.interrupted;
    report->schema_changed = under_way.call.schema_changed;
    self->is_jailed |= at->is_jailed;
    report->wants_new_jail = under_way.call.wants_new_jail && at->is_jailed;
    if (json_array_size(under_way.call.warnings) > 0)
        report->warnings = json_incref(under_way.call.warnings);

    bool sent = channel_send(self->ends.reports, &order_report_shape, report, &under_way.parts);
    bool bulky = bytes_size(under_way.parts.items[0]) > TRIM_AFTER_BYTES;
    json_decref(under_way.call.warnings);
    order_report_release(report);
    channel_parts_release(&under_way.parts);
    if (bulky || given->kind == ORDER_CONNECT)
        malloc_trim(0);
    return sent;
}

/* An unused connection takes one of the server's places, and its source may have been removed. A
 * file's reader is ended by the executor instead. */
static void close_idle_sessions(reader *self)
{
    int64_t now_ms = clock_monotonic_ms();
    for (seat *at = self->seats; at < self->seats + READER_SEATS; at++)
        if (at->session && !at->language->is_file && now_ms - at->used_ms >= READER_IDLE_MS)
            seat_close(at);
}

/* False when the reader's work is over. */
static bool serve_next(reader *self, buffer *partial)
{
    AUTO_ORDER order given = {0};
    AUTO_PARTS channel_parts documents = {0};
    channel_state state =
        channel_receive(self->ends.orders, partial, &order_shape, &given, &documents);
    if (state != CHANNEL_RECEIVED)
        return state == CHANNEL_WAITING;
    if (given.kind != ORDER_CONNECT && given.kind != ORDER_RESOLVE) {
        assert(given.seat < READER_SEATS);
        return serve_order(self, &given, &documents, &self->seats[given.seat]);
    }
    /* A source that is being tried out takes no other's seat. */
    __attribute__((cleanup(seat_empty))) seat passing = {0};
    return serve_order(self, &given, &documents, &passing);
}

void reader_serve(reader_ends ends)
{
    int64_t result_mb = setting_text("result_mb") ? setting_integer("result_mb") : RESULT_USUAL_MB;
    reader self = {.ends = ends,
                   .byte_cap = (size_t)(result_mb < RESULT_MAX_MB ? result_mb : RESULT_MAX_MB)
                               << 20};
    /* A result is held as columns and then as one block, and buffers grow by doubling. */
    memory_limit_growth(((size_t)setting_integer("query_memory_mb") << 20) + 5 * self.byte_cap +
                        SPARE_BYTES);
    struct timeval idle = {.tv_sec = READER_IDLE_MS / 1000};
    setsockopt(ends.orders, SOL_SOCKET, SO_RCVTIMEO, &idle, sizeof idle);

    buffer partial = {0};
    while (serve_next(&self, &partial))
        close_idle_sessions(&self);
    /* What runs at an ordinary exit may need files. */
    if (self.is_jailed)
        _exit(0);
    buffer_release(&partial);
    for (size_t i = 0; i < READER_SEATS; i++)
        seat_empty(&self.seats[i]);
    exit(0);
}
