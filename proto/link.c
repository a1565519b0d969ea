#include "proto/link.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "proto/wire.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

enum {
    PING_EVERY_MS = 500,
    CONNECT_CHECK_MS = 25,
    /* Counted in pings, not in time, so that a pause of this process is not taken for silence. */
    UNANSWERED_PINGS_MAX = 10,
    CONNECT_PATIENCE_MS = 1500,
    LEAVE_INACTIVE_MS = 200,
    LEAVE_REFUSED_MS = 100,
    REASON_LASTS_MS = 4000,
    LINGER_MS = 500,
    CREDENTIALS_MAX_BYTES = 4096,
    Z85_KEY_SIZE = 40,
};

struct broker_link {
    void *context;
    void *socket;
    void *refusals; /* tells of each failed try to connect; NULL with one endpoint */
    int fd;
    json_t *endpoints;
    size_t current;
    assembler incoming;

    bool connected;
    int unanswered_pings;
    int64_t next_ping_ms;
    int64_t move_on_ms; /* when to try the next endpoint; 0 for never */

    uint64_t session;
    uint64_t sessions_seen;
    char *session_name;

    char *reason; /* from the last broker that was not active */
    bool standby;
    int64_t reason_ms;
};

static const struct {
    const char *name;
    int option;
} curve_keys[] = {
    {"broker_key", ZMQ_CURVE_SERVERKEY},
    {"public_key", ZMQ_CURVE_PUBLICKEY},
    {"secret_key", ZMQ_CURVE_SECRETKEY},
};

static const char *current_endpoint(const broker_link *self)
{
    return json_string_value(json_array_get(self->endpoints, self->current));
}

static bool use_credentials(broker_link *self, const char *path, failure *why)
{
    AUTO_BUFFER buffer text = {0};
    if (!file_read_text(path, CREDENTIALS_MAX_BYTES, &text, why))
        return false;
    json_auto_t *credentials = json_loadb(text.data, text.size, 0, NULL);
    for (size_t i = 0; i < COUNT_OF(curve_keys); i++) {
        const char *key = field_text_or(credentials, curve_keys[i].name, "");
        if (strlen(key) != Z85_KEY_SIZE ||
            zmq_setsockopt(self->socket, curve_keys[i].option, key, Z85_KEY_SIZE + 1) != 0)
            return fail(why, KIND_INVALID_REQUEST,
                        "%s is not a credentials file: it has no valid %s. Make one with `askq "
                        "credentials create`",
                        path, curve_keys[i].name);
    }
    return true;
}

/* All endpoints are of one transport, because CURVE is on for the whole socket or not at all. */
static bool read_endpoints(broker_link *self, const char *list, const char *credentials_path,
                           failure *why)
{
    AUTO_FREE char *copy = text_copy(list);
    bool tcp = text_starts_with(copy + strspn(copy, ", "), "tcp://");
    char *rest;
    for (char *one = strtok_r(copy, ",", &rest); one; one = strtok_r(NULL, ",", &rest)) {
        one += strspn(one, " ");
        if (!text_starts_with(one, tcp ? "tcp://" : "ipc://"))
            return fail(why, KIND_INVALID_REQUEST,
                        "a broker's endpoints are all tcp://HOST:PORT or all ipc://PATH, not %s",
                        one);
        json_array_append_new(self->endpoints, json_string_nocheck(one));
    }
    if (json_array_size(self->endpoints) == 0)
        return fail(why, KIND_INVALID_REQUEST, "no broker endpoint was given");
    if (tcp && !credentials_path)
        return fail(why, KIND_INVALID_REQUEST,
                    "a TCP broker needs ASKQ_CREDENTIALS: a file from `askq credentials create`");
    return !tcp || use_credentials(self, credentials_path, why);
}

static void lose_connection(broker_link *self, int64_t now)
{
    self->connected = false;
    self->session = 0;
    self->unanswered_pings = 0;
    bool has_alternative = json_array_size(self->endpoints) > 1;
    self->move_on_ms = has_alternative ? now + CONNECT_PATIENCE_MS : 0;
}

/* Since this was last asked. */
static bool was_refused(const broker_link *self)
{
    bool any = false;
    while (self->refusals && zmq_recv(self->refusals, NULL, 0, ZMQ_DONTWAIT) >= 0)
        any = true;
    return any;
}

static void watch_refusals(broker_link *self)
{
    static const char address[] = "inproc://refusals";
    zmq_socket_monitor(self->socket, address, ZMQ_EVENT_CONNECT_RETRIED);
    self->refusals = zmq_socket(self->context, ZMQ_PAIR);
    /* A full queue of these would block ZeroMQ's own thread. */
    wire_set_option(self->refusals, ZMQ_RCVHWM, 0);
    zmq_connect(self->refusals, address);
}

static bool connect_current(broker_link *self, int64_t now)
{
    was_refused(self);
    lose_connection(self, now);
    return zmq_connect(self->socket, current_endpoint(self)) == 0;
}

static broker_link *link_open(json_t *endpoints)
{
    broker_link *self = NEW(broker_link);
    self->endpoints = endpoints;
    self->context = zmq_ctx_new();
    self->socket = wire_first_socket(self->context, ZMQ_DEALER);
    size_t size = sizeof self->fd;
    zmq_getsockopt(self->socket, ZMQ_FD, &self->fd, &size);
    wire_set_option(self->socket, ZMQ_LINGER, 0);
    wire_set_option(self->socket, ZMQ_IMMEDIATE, 1);
    /* A client's window or a worker's slots bound what is queued here. */
    wire_set_option(self->socket, ZMQ_SNDHWM, 0);
    wire_set_option(self->socket, ZMQ_RCVHWM, 0);
    wire_set_option(self->socket, ZMQ_RECONNECT_IVL, 50);
    wire_set_option(self->socket, ZMQ_CONNECT_TIMEOUT, 3000);
    wire_set_option(self->socket, ZMQ_HANDSHAKE_IVL, 5000);
    return self;
}

static broker_link *link_start(broker_link *self, failure *why)
{
    if (json_array_size(self->endpoints) > 1)
        watch_refusals(self);
    if (connect_current(self, clock_monotonic_ms()))
        return self;
    fail(why, KIND_INVALID_REQUEST, "cannot use the endpoint %s: %s", current_endpoint(self),
         zmq_strerror(errno));
    link_destroy(&self);
    return NULL;
}

broker_link *link_new(const char *endpoints, const char *credentials_path, failure *why)
{
    broker_link *self = link_open(json_array());
    if (read_endpoints(self, endpoints, credentials_path, why))
        return link_start(self, why);
    link_destroy(&self);
    return NULL;
}

char *link_local_socket(const char *home, const char *name)
{
    AUTO_FREE char *folder = text_format("%s/run", home);
    size_t room = sizeof((struct sockaddr_un){0}).sun_path - strlen(name) - 1;
    if (strlen(folder) < room && !strchr(folder, ','))
        return text_format("%s/%s", folder, name);
    /* A descriptor of the folder gives a short name with no comma in it. It stays open, because
     * every reconnection uses the name again. */
    return text_format("/proc/self/fd/%d/%s", open(folder, O_PATH | O_CLOEXEC), name);
}

char *link_local_endpoint(const char *home)
{
    AUTO_FREE char *path = link_local_socket(home, "broker.sock");
    return text_format("ipc://%s", path);
}

broker_link *link_from_settings(failure *why)
{
    if (setting_text("broker"))
        return link_new(setting_text("broker"), setting_text("credentials"), why);
    AUTO_FREE char *home = settings_home_path("");
    AUTO_FREE char *endpoint = link_local_endpoint(home);
    return link_new(endpoint, NULL, why);
}

void link_destroy(broker_link **self)
{
    broker_link *link = *self;
    if (!link)
        return;
    wire_set_option(link->socket, ZMQ_LINGER, link->session ? LINGER_MS : 0);
    if (link->refusals) {
        zmq_socket_monitor(link->socket, NULL, 0);
        zmq_close(link->refusals);
    }
    zmq_close(link->socket);
    while (zmq_ctx_term(link->context) != 0 && errno == EINTR)
        continue;
    assembler_reset(&link->incoming);
    json_decref(link->endpoints);
    free(link->session_name);
    free(link->reason);
    free(link);
    *self = NULL;
}

static void ping(broker_link *self, int64_t now)
{
    AUTO_MESSAGE message *request = message_new("ping");
    failure why;
    if (wire_send(self->socket, (wire_route){0}, request, 0, &why) == WIRE_SENT) {
        self->connected = true;
        self->unanswered_pings++;
        self->next_ping_ms = now + PING_EVERY_MS;
        return;
    }
    if (self->connected)
        lose_connection(self, now);
    self->next_ping_ms = now + CONNECT_CHECK_MS;
}

static void do_timed_work(broker_link *self)
{
    int64_t now = clock_monotonic_ms();
    /* Only an endpoint that is silent needs the whole patience. */
    if (!self->connected && was_refused(self) && self->move_on_ms > now + LEAVE_REFUSED_MS)
        self->move_on_ms = now + LEAVE_REFUSED_MS;
    bool gave_up = self->move_on_ms && now >= self->move_on_ms;
    if (gave_up || self->unanswered_pings > UNANSWERED_PINGS_MAX) {
        zmq_disconnect(self->socket, current_endpoint(self));
        self->current = (self->current + 1) % json_array_size(self->endpoints);
        connect_current(self, now);
    }
    if (!self->connected || now >= self->next_ping_ms)
        ping(self, now);
}

static void read_pong(broker_link *self, const json_t *pong)
{
    const char *name = field_text(pong, "session");
    free(self->reason);
    self->reason = NULL;
    if (!name) {
        self->session = 0;
        self->reason = text_copy(field_text_or(pong, "reason", "the broker is not active"));
        self->standby = field_flag(pong, "standby");
        self->reason_ms = clock_monotonic_ms();
        /* Even with one endpoint: a load balancer may stand before several brokers. */
        self->move_on_ms = self->reason_ms + LEAVE_INACTIVE_MS;
        return;
    }
    self->move_on_ms = 0;
    if (self->session && text_equal(name, self->session_name))
        return;
    free(self->session_name);
    self->session_name = text_copy(name);
    self->session = ++self->sessions_seen;
}

message *link_receive(broker_link *self)
{
    do_timed_work(self);
    wire_frames frames;
    while (wire_receive(self->socket, &frames)) {
        self->unanswered_pings = 0;
        message *received = NULL;
        frame_pair pair;
        failure why;
        if (wire_frames_pair(&frames, 0, &pair))
            assembler_feed(&self->incoming, pair, WORKER_BODY_MAX_BYTES, &received, &why);
        wire_frames_close(&frames);
        if (received && !message_is(received, "pong"))
            return received;
        if (received)
            read_pong(self, received->head);
        message_destroy(&received);
    }
    /* Looking for a message may have used up the signal that the connection is made. */
    if (!self->connected &&
        zmq_poll(&(zmq_pollitem_t){.socket = self->socket, .events = ZMQ_POLLOUT}, 1, 0) > 0)
        self->next_ping_ms = 0;
    return NULL;
}

bool link_send(broker_link *self, const message *outgoing, failure *why)
{
    /* Only a worker's result may be larger than a client's request. */
    bool is_result = message_is(outgoing, "done") || message_is(outgoing, "rows.put");
    size_t body_max_bytes = is_result ? WORKER_BODY_MAX_BYTES : CLIENT_BODY_MAX_BYTES;
    if (self->session) {
        wire_result result =
            wire_send(self->socket, (wire_route){0}, outgoing, body_max_bytes, why);
        if (result == WIRE_SENT || result == WIRE_TOO_LARGE)
            return result == WIRE_SENT;
        lose_connection(self, clock_monotonic_ms());
    }
    return fail(why, KIND_NO_BROKER, "no broker answers at %s", current_endpoint(self));
}

int link_fd(const broker_link *self)
{
    return self->fd;
}

void *link_socket(const broker_link *self)
{
    return self->socket;
}

int link_timeout_ms(const broker_link *self)
{
    int64_t due = self->next_ping_ms;
    if (self->move_on_ms && self->move_on_ms < due)
        due = self->move_on_ms;
    int64_t left = due - clock_monotonic_ms();
    return left > 0 ? (int)left : 0;
}

uint64_t link_session(const broker_link *self)
{
    return self->session;
}

link_state link_current_state(const broker_link *self)
{
    if (self->session)
        return LINK_ACTIVE;
    if (!self->reason || clock_monotonic_ms() - self->reason_ms > REASON_LASTS_MS)
        return LINK_SILENT;
    return self->standby ? LINK_STANDBY : LINK_UNAVAILABLE;
}

const char *link_reason(const broker_link *self)
{
    return self->reason ? self->reason : "";
}
