#include "gateway/http/server.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/stop_signal.h"
#include "common/text.h"
#include "gateway/http/exchange_state.h"
#include "gateway/http/linger.h"
#include "gateway/http/listener.h"
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    TICK_MS = 250,
    OWN_DESCRIPTORS = 96,           /* the broker's link, epoll sets and lingering sockets */
    CONNECTIONS_NOT_WAITING = 4096, /* beside those that wait */
    BODIES_MAX = 256,               /* held at once, counted in bodies of the largest size */
};

typedef struct {
    gateway shared;
    exchange_handler *handler;
    upload_test *is_upload;
    struct MHD_Daemon *daemon;
    waiting_room *room;
    lingerers *refused;
    int stop_fd;
    size_t body_max_bytes;
    size_t file_max_bytes;
    size_t held_body_bytes;
    size_t waiting_max;
    int64_t tick_at_ms;
} server;

static void refuse_as_overloaded(exchange *request, const char *cause)
{
    failure why;
    fail(&why, KIND_OVERLOADED, "%s; try again shortly", cause);
    why.retry_after_s = 1;
    exchange_fail(request, &why);
}

static void refuse_as_too_large(const server *self, exchange *request)
{
    exchange_respond(request, response_error(MHD_HTTP_CONTENT_TOO_LARGE, KIND_INVALID_REQUEST,
                                             "the body is larger than %zu KiB (http_body_kb)",
                                             self->body_max_bytes >> 10));
}

static enum MHD_Result queue_response(exchange *request)
{
    response outgoing = request->outgoing;
    request->outgoing = (response){0};
    enum MHD_Result queued =
        MHD_queue_response(request->connection, outgoing.status, outgoing.content);
    MHD_destroy_response(outgoing.content);
    return queued;
}

static exchange *open_exchange(server *self, struct MHD_Connection *http, const char *method,
                               const char *path)
{
    exchange *request = NEW(exchange);
    *request = (exchange){
        .shared = &self->shared,
        .room = self->room,
        .connection = http,
        .method = method,
        .path = path,
        .place = {.connection = http, .holder = request},
    };
    return request;
}

static enum MHD_Result check_declared_size(server *self, exchange *request)
{
    const char *declared = exchange_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (!declared || strtoull(declared, NULL, 10) <= self->body_max_bytes)
        return MHD_YES;
    refuse_as_too_large(self, request);
    linger_add(self->refused, http_connection_fd(request->connection));
    return queue_response(request);
}

static void drop_body(server *self, exchange *request)
{
    self->held_body_bytes -= request->body.size;
    buffer_release(&request->body);
}

/* No response can be queued during an upload, so a refusal waits for its end, within reason. */
static enum MHD_Result take_upload(server *self, exchange *request, const char *data, size_t size)
{
    request->uploaded_bytes += size;
    if (request->outgoing.content)
        return request->uploaded_bytes / BODIES_MAX < self->body_max_bytes ? MHD_YES : MHD_NO;
    if (request->uploaded_bytes > self->body_max_bytes) {
        refuse_as_too_large(self, request);
    } else if (self->held_body_bytes / BODIES_MAX >= self->body_max_bytes) {
        refuse_as_overloaded(request, "too many uploads are under way");
    } else {
        buffer_append(&request->body, data, size);
        self->held_body_bytes += size;
    }
    return MHD_YES;
}

static enum MHD_Result answer_or_wait(server *self, exchange *request)
{
    if (request->place.deserted)
        return MHD_NO;
    if (!request->outgoing.content && !request->handled) {
        request->handled = true;
        /* Probes carry no key, and must get through when the gateway is at its busiest. */
        if (waiting_room_count(self->room) >= self->waiting_max && *exchange_key(request))
            refuse_as_overloaded(request, "too many requests are waiting (http_waiting)");
        else
            self->handler(request);
    }
    if (request->outgoing.content && request->awaits_leave)
        linger_add(self->refused, http_connection_fd(request->connection));
    if (request->outgoing.content)
        return queue_response(request);
    waiting_room_enter(self->room, &request->place);
    return MHD_YES;
}

static void refuse_file_as_too_large(const server *self, exchange *request)
{
    exchange_respond(request, response_error(MHD_HTTP_CONTENT_TOO_LARGE, KIND_INVALID_REQUEST,
                                             "the file is larger than %zu MiB (upload_mb)",
                                             self->file_max_bytes >> 20));
}

/* Before a file's first byte is read, so that a stranger's costs nothing. libmicrohttpd calls again
 * at this point each time that the request is woken. */
static enum MHD_Result ask_leave(server *self, exchange *request)
{
    const char *declared = exchange_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (request->on_file && declared && strtoull(declared, NULL, 10) > self->file_max_bytes &&
        !request->outgoing.content)
        refuse_file_as_too_large(self, request);
    if (request->on_file && !request->outgoing.content) {
        request->awaits_leave = false;
        return MHD_YES;
    }
    return answer_or_wait(self, request);
}

static enum MHD_Result take_file(server *self, exchange *request, const char *data, size_t size)
{
    request->uploaded_bytes += size;
    if (request->outgoing.content)
        return request->uploaded_bytes / 2 < self->file_max_bytes ? MHD_YES : MHD_NO;
    if (request->uploaded_bytes > self->file_max_bytes)
        refuse_file_as_too_large(self, request);
    else if (!file_write_all(request->file_fd, data, size))
        exchange_respond(request, response_error(MHD_HTTP_INSUFFICIENT_STORAGE, KIND_OVERLOADED,
                                                 "the file cannot be stored: %s", strerror(errno)));
    return MHD_YES;
}

static void end_file(exchange *request)
{
    exchange_handler *on_written = request->on_file;
    request->on_file = NULL;
    if (on_written && !request->outgoing.content)
        on_written(request);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *http, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **request_state)
{
    (void)version;
    server *self = context;
    exchange *request = *request_state;
    if (!request) {
        request = *request_state = open_exchange(self, http, method, path);
        request->awaits_leave = self->is_upload(request);
        if (!request->awaits_leave)
            return check_declared_size(self, request);
    }
    if (request->awaits_leave)
        return ask_leave(self, request);
    if (*upload_size == 0) {
        end_file(request);
        return answer_or_wait(self, request);
    }
    size_t size = *upload_size;
    *upload_size = 0;
    return (request->on_file ? take_file : take_upload)(self, request, upload, size);
}

static void on_completed(void *context, struct MHD_Connection *http, void **request_state,
                         enum MHD_RequestTerminationCode reason)
{
    (void)http;
    (void)reason;
    exchange *request = *request_state;
    if (request)
        drop_body(context, request);
    exchange_destroy(&request);
    *request_state = NULL;
}

/* A decoded NUL would cut a name short, and so turn it into another name. */
static size_t unescape(void *context, struct MHD_Connection *http, char *text)
{
    (void)context;
    (void)http;
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

/* Raises the descriptor limit, and keeps room to tell those past http_waiting to come back. */
static unsigned plan_connections(server *self)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    size_t possible = files.rlim_cur / 2 > OWN_DESCRIPTORS ? files.rlim_cur - OWN_DESCRIPTORS
                                                           : files.rlim_cur / 2;
    self->waiting_max = (size_t)setting_integer("http_waiting");
    if (self->waiting_max > possible / 4 * 3) {
        self->waiting_max = possible / 4 * 3;
        log_write(LEVEL_WARNING, NULL, "the limit on open files lets only %zu requests wait",
                  self->waiting_max);
    }
    size_t wanted = self->waiting_max + CONNECTIONS_NOT_WAITING;
    return (unsigned)(wanted < possible ? wanted : possible);
}

static bool start(server *self, failure *why)
{
    int listening = listener_open(&self->shared.url, why);
    if (listening < 0)
        return false;
    /* clang-format off */
    self->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, self,
        MHD_OPTION_LISTEN_SOCKET, listening,
        MHD_OPTION_CONNECTION_LIMIT, plan_connections(self),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)setting_integer("http_idle"),
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, self,
        MHD_OPTION_UNESCAPE_CALLBACK, unescape, NULL,
        MHD_OPTION_END);
    /* clang-format on */
    if (!self->daemon)
        return fail(why, KIND_INVALID_REQUEST, "libmicrohttpd cannot serve %s", self->shared.url);
    log_write(LEVEL_INFO, NULL, "listening on %s", self->shared.url);
    const char *url_file = setting_text("url_file");
    AUTO_FREE char *line = text_format("%s\n", self->shared.url);
    return !url_file || file_replace(url_file, line, strlen(line), 0600, why);
}

static void wait_for_work(const server *self)
{
    const connection *broker = calls_connection(self->shared.broker);
    int timeout_ms = connection_timeout_ms(broker);
    if (timeout_ms < 0 || timeout_ms > TICK_MS)
        timeout_ms = TICK_MS;
    MHD_UNSIGNED_LONG_LONG http_ms = 0;
    if (MHD_get_timeout(self->daemon, &http_ms) == MHD_YES && http_ms < (unsigned)timeout_ms)
        timeout_ms = (int)http_ms;
    struct pollfd sources[] = {
        {MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0},
        {connection_fd(broker), POLLIN, 0},
        {waiting_room_fd(self->room), POLLIN, 0},
        {self->stop_fd, POLLIN, 0},
        {linger_fd(self->refused), POLLIN, 0},
        {children_fd(self->shared.offspring), POLLIN, 0},
    };
    fetcher_wait(self->shared.fetches, sources, COUNT_OF(sources), timeout_ms);
}

static void tick(void *request)
{
    exchange_tick(request);
}

static void turn(server *self)
{
    waiting_room_sweep(self->room);
    linger_run(self->refused);
    children_reap(self->shared.offspring);
    if (clock_monotonic_ms() >= self->tick_at_ms) {
        self->tick_at_ms = clock_monotonic_ms() + TICK_MS;
        waiting_room_visit(self->room, tick);
    }
    fetcher_run(self->shared.fetches);
    MHD_run(self->daemon);
    if (!calls_deliver(self->shared.broker))
        wait_for_work(self);
}

static void send_away(void *request)
{
    exchange_detach(request);
    refuse_as_overloaded(request, "the gateway is stopping");
}

static void drain(server *self)
{
    int listening = MHD_quiesce_daemon(self->daemon);
    int64_t until_ms = clock_monotonic_ms() + (int64_t)(setting_number("http_drain") * 1000);
    close(listening);
    while (waiting_room_count(self->room) > 0 && clock_monotonic_ms() < until_ms &&
           stop_signal_count() == 1)
        turn(self);
    /* libmicrohttpd must not be stopped with a connection suspended. */
    MHD_UNSIGNED_LONG_LONG http_ms = 0;
    do {
        waiting_room_visit(self->room, send_away);
        MHD_run(self->daemon);
    } while (waiting_room_count(self->room) > 0 ||
             (MHD_get_timeout(self->daemon, &http_ms) == MHD_YES && http_ms == 0 &&
              clock_monotonic_ms() < until_ms + TICK_MS));
}

bool server_run(broker_link **link, exchange_handler *handler, upload_test *is_upload, failure *why)
{
    server self = {
        .shared.link = *link,
        .shared.offspring = children_new(),
        .shared.fetches = fetcher_new(),
        .handler = handler,
        .is_upload = is_upload,
        .file_max_bytes = (size_t)setting_integer("upload_mb") << 20,
        .stop_fd = stop_signal_watch(),
        .room = waiting_room_new(),
        .refused = linger_new(),
        .body_max_bytes = (size_t)setting_integer("http_body_kb") << 10,
    };
    /* With no key of its own, the connection can only ever speak for a caller. */
    connection *keyless = connection_new(link, NULL);
    self.shared.broker = calls_new(&keyless);
    bool started = start(&self, why);
    if (started) {
        while (stop_signal_count() == 0)
            turn(&self);
        drain(&self);
    }
    if (self.daemon)
        MHD_stop_daemon(self.daemon);
    children_destroy(&self.shared.offspring);
    linger_destroy(&self.refused);
    waiting_room_destroy(&self.room);
    fetcher_destroy(&self.shared.fetches);
    calls_destroy(&self.shared.broker);
    free(self.shared.url);
    return started;
}
