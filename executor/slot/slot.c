#include "executor/slot/slot.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/guard/text.h"
#include "executor/slot/channel.h"
#include "executor/slot/connect.h"
#include "proto/table_header.h"
#include <malloc.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

enum { IDLE_CLOSE_MS = 30000, RESULT_MAX_MB = 400, TRIM_AFTER_BYTES = 1 << 20 };

typedef struct {
    json_t *request; /* the one that filled the seat; it owns what `config` points to */
    const dialect *kind;
    source_config config;
    void *session; /* NULL until it is needed, and again once idle */
    int64_t used_ms;
} seat;

typedef struct {
    seat seats[SLOT_SEATS];
    int cancel_fd;
    size_t byte_cap;
} slot;

static void seat_close(seat *self)
{
    if (self->session)
        self->kind->close(self->session);
    self->session = NULL;
}

static void seat_empty(seat *self)
{
    seat_close(self);
    json_decref(self->request);
    *self = (seat){0};
}

static void seat_fill(seat *self, json_t *request)
{
    seat_empty(self);
    const json_t *source = field(request, "source");
    self->request = json_incref(request);
    self->kind = dialect_named(field_text(source, "dialect"));
    self->config = (source_config){.target = field_text_or(source, "target", ""),
                                   .password = field_text(request, "password"),
                                   .options = field(source, "options")};
}

static bool seat_open(seat *self, source_call *call, failure *why)
{
    if (!self->kind)
        return fail(why, KIND_INVALID_REQUEST, "this executor does not know the source's dialect");
    call->guard = field(self->request, "guard");
    if (!self->session)
        self->session = self->kind->open(&self->config, call, why);
    return self->session != NULL;
}

/* The checks that come before a dialect's own `check` or `query`. */
static const char *admit_query(const seat *at, const json_t *holder, failure *why)
{
    const char *query = field_text_or(holder, "sql", "");
    size_t size = json_string_length(field(holder, "sql"));
    bool passed = query_text_check(query, size, why) &&
                  (at->kind->check || at->kind->guard(query, size, why));
    return passed ? query : NULL;
}

static bool run_check(seat *at, source_call *call, const json_t *request, message *result,
                      failure *why)
{
    size_t index;
    json_t *entry;
    json_array_foreach (field(request, "queries"), index, entry) {
        const char *query = admit_query(at, entry, why);
        if (!query || (at->kind->check && !at->kind->check(at->session, call, query, why))) {
            field_set(result->head, "step", field(entry, "id"));
            return false;
        }
    }
    return true;
}

static bool run_query(seat *at, source_call *call, const json_t *request, message *result,
                      failure *why)
{
    const char *query = admit_query(at, request, why);
    AUTO_BYTES bytes *encoded = query ? at->kind->query(at->session, call, query, why) : NULL;
    if (!encoded)
        return false;
    /* The cap is checked between rows, so only one huge row can take a table far past it. */
    if (bytes_size(encoded) > 2 * call->byte_cap || bytes_size(encoded) > WORKER_BODY_MAX_BYTES)
        return call_row_too_large(call, why);
    AUTO_TABLE table *rows = table_open(encoded, why);
    if (!rows)
        return false;
    json_t *outputs = json_array();
    json_array_append_new(
        outputs, table_header(rows, field_flag(request, "format"), field_flag(request, "digest")));
    json_object_set_new(result->head, "outputs", outputs);
    message_add_part(result, encoded);
    return true;
}

static bool run_probe(seat *at, source_call *call, message *result)
{
    json_t *checks = json_array();
    failure why;
    if (!seat_open(at, call, &why) || !at->kind->probe(at->session, call, checks, &why))
        probe_add(checks, "connection", "error", why.message,
                  "Check that the database is running and that this executor can reach it.");
    json_object_set_new(result->head, "checks", checks);
    return true;
}

static bool run_task(slot *self, source_call *call, json_t *request, message *result, failure *why)
{
    const char *kind = field_text(request, "kind");
    if (text_equal(kind, "connect"))
        return connect_source(call, request, result, why);

    seat *at = &self->seats[(size_t)field_integer(request, "seat", 0) % SLOT_SEATS];
    if (field(request, "source"))
        seat_fill(at, request);
    at->used_ms = clock_monotonic_ms();
    if (text_equal(kind, "probe"))
        return run_probe(at, call, result);
    if (!seat_open(at, call, why))
        return false;
    if (text_equal(kind, "check"))
        return run_check(at, call, request, result, why);
    return run_query(at, call, request, result, why);
}

static message *answer(slot *self, json_t *request)
{
    int64_t timeout_ms = field_integer(request, "timeout_ms", 0);
    source_call call = {.run = field_text(request, "run"),
                        .by_model = field_flag(request, "by_model"),
                        .timeout_ms = timeout_ms,
                        .deadline_ms = clock_monotonic_ms() + timeout_ms,
                        .cancel_fd = self->cancel_fd,
                        .row_cap = (size_t)field_integer(request, "row_cap", INT32_MAX),
                        .byte_cap = self->byte_cap,
                        .warnings = json_array()};
    message *result = message_new("done");
    failure why;
    if (!run_task(self, &call, request, result, &why)) {
        json_t *error = failure_to_json(&why);
        if (call.unreachable)
            field_set_flag(error, "unreachable", true);
        json_object_set_new(result->head, "error", error);
    }
    if (call.schema_changed)
        field_set_flag(result->head, "schema_changed", true);
    if (json_array_size(call.warnings) > 0)
        field_set(result->head, "warnings", call.warnings);
    json_decref(call.warnings);
    return result;
}

/* An unused connection takes one of the server's places, and its source may have been removed. */
static void close_idle_sessions(slot *self)
{
    int64_t now_ms = clock_monotonic_ms();
    for (size_t i = 0; i < SLOT_SEATS; i++) {
        if (now_ms - self->seats[i].used_ms >= IDLE_CLOSE_MS)
            seat_close(&self->seats[i]);
    }
}

/* A result is held as columns and then as one block, and buffers grow by doubling. */
static void limit_memory(size_t byte_cap)
{
#ifdef __SANITIZE_ADDRESS__
    (void)byte_cap; /* ASan's shadow memory would count against the limit */
#else
    rlim_t most = ((rlim_t)setting_integer("query_memory_mb") << 20) + 5 * byte_cap + (128 << 20);
    setrlimit(RLIMIT_DATA, &(struct rlimit){most, most});
#endif
}

/* False when the executor is gone. */
static bool serve_request(slot *self, int fd, message *request)
{
    message *result = answer(self, request->head);
    bool sent = channel_send(fd, result);
    bool bulky = message_body_size(result) > TRIM_AFTER_BYTES || !field(request->head, "seat");
    message_destroy(&result);
    if (bulky)
        malloc_trim(0);
    return sent;
}

void slot_serve(slot_ends ends)
{
    int64_t result_mb = setting_integer("result_mb");
    slot self = {.cancel_fd = ends.cancel,
                 .byte_cap = (size_t)(result_mb < RESULT_MAX_MB ? result_mb : RESULT_MAX_MB) << 20};
    limit_memory(self.byte_cap);
    struct timeval idle = {.tv_sec = IDLE_CLOSE_MS / 1000};
    setsockopt(ends.requests, SOL_SOCKET, SO_RCVTIMEO, &idle, sizeof idle);

    AUTO_BUFFER buffer partial = {0};
    for (;;) {
        AUTO_MESSAGE message *request = NULL;
        if (channel_receive(ends.requests, &partial, &request) == CHANNEL_CLOSED)
            break;
        if (request && !serve_request(&self, ends.replies, request))
            break;
        close_idle_sessions(&self);
    }
    for (size_t i = 0; i < SLOT_SEATS; i++)
        seat_empty(&self.seats[i]);
}
