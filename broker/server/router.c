#include "broker/server/router.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "proto/link.h"
#include "proto/wire.h"
#include <errno.h>
#include <stdlib.h>

enum {
    UNFINISHED_MAX = 64,
    UNFINISHED_PATIENCE_MS = 30000,
    DROP_COUNTERS = 1024,
    /* In messages. A largest result is 2,048 chunks. */
    QUEUED_OUT_MAX = 32768,
    QUEUED_IN_MAX = 512,
};

/* A message whose chunks are still arriving. */
typedef struct {
    peer from;
    assembler frames;
    int64_t heard_ms;
} unfinished;

struct router {
    void *context;
    void *socket;
    gate *gate;
    unfinished bodies[UNFINISHED_MAX];
    size_t body_count;
    /* By a hash of the peer. Peers that share a counter only send a request again needlessly. */
    uint32_t drops[DROP_COUNTERS];
};

static bool bind_to(router *self, const char *endpoint, failure *why)
{
    return zmq_bind(self->socket, endpoint) == 0 ||
           fail(why, KIND_INVALID_REQUEST, "cannot listen on %s: %s", endpoint,
                zmq_strerror(errno));
}

static bool listen_on_network(router *self, const char *endpoint, failure *why)
{
    if (!text_starts_with(endpoint, "tcp://"))
        return fail(why, KIND_INVALID_REQUEST, "ASKQ_LISTEN must be like tcp://0.0.0.0:7420");
    AUTO_FREE char *usual = settings_home_path("curve");
    const char *folder = setting_text("curve_dir") ? setting_text("curve_dir") : usual;
    self->gate = gate_new(self->context, self->socket, folder, why);
    wire_set_option(self->socket, ZMQ_TCP_KEEPALIVE, 1);
    wire_set_option(self->socket, ZMQ_TCP_KEEPALIVE_IDLE, 60);
    wire_set_option(self->socket, ZMQ_IPV6, strchr(endpoint, '[') != NULL);
    return self->gate && bind_to(self, endpoint, why);
}

router *router_new(failure *why)
{
    router *self = NEW(router);
    self->context = zmq_ctx_new();
    self->socket = wire_first_socket(self->context, ZMQ_ROUTER);
    int64_t frame_max_bytes = HEAD_MAX_BYTES + 1024; /* with room for CURVE's own bytes */
    zmq_setsockopt(self->socket, ZMQ_MAXMSGSIZE, &frame_max_bytes, sizeof frame_max_bytes);
    wire_set_option(self->socket, ZMQ_ROUTER_MANDATORY, 1);
    wire_set_option(self->socket, ZMQ_LINGER, 200);
    wire_set_option(self->socket, ZMQ_SNDHWM, QUEUED_OUT_MAX);
    wire_set_option(self->socket, ZMQ_RCVHWM, QUEUED_IN_MAX);
    wire_set_option(self->socket, ZMQ_BACKLOG, 1024);

    /* Each endpoint keeps the options in force when it was bound, so the local one has no CURVE. */
    AUTO_FREE char *home = settings_home_path("");
    AUTO_FREE char *local = link_local_endpoint(home);
    const char *network = setting_text("listen");
    if (!bind_to(self, local, why) || (network && !listen_on_network(self, network, why)))
        router_destroy(&self);
    return self;
}

void router_destroy(router **self)
{
    router *closed = *self;
    if (!closed)
        return;
    for (size_t i = 0; i < closed->body_count; i++)
        assembler_reset(&closed->bodies[i].frames);
    zmq_close(closed->socket);
    gate_destroy(&closed->gate);
    while (zmq_ctx_term(closed->context) != 0 && errno == EINTR)
        continue;
    free(closed);
    *self = NULL;
}

void *router_socket(const router *self)
{
    return self->socket;
}

gate *router_gate(const router *self)
{
    return self->gate;
}

static size_t drop_counter_of(const peer *who)
{
    size_t hash = 0;
    for (size_t i = 0; i < who->size; i++)
        hash = hash * 257 + who->route[i];
    return hash % DROP_COUNTERS;
}

digest router_session(const router *self, const peer *who, const char *epoch)
{
    AUTO_BUFFER buffer identity = {0};
    buffer_printf(&identity, "%s %u ", epoch, self->drops[drop_counter_of(who)]);
    buffer_append(&identity, who->route, who->size);
    return digest_of(identity.data, identity.size);
}

static void send_error(router *self, const peer *to, json_t *id, const failure *why)
{
    AUTO_MESSAGE message *refusal =
        message_with("reply", json_pack("{sO?so}", "id", id, "error", failure_to_json(why)));
    failure ignored;
    wire_send(self->socket, (wire_route){to->route, to->size}, refusal, 0, &ignored);
}

bool router_send(router *self, const peer *to, const message *outgoing)
{
    failure why;
    switch (wire_send(self->socket, (wire_route){to->route, to->size}, outgoing,
                      WORKER_BODY_MAX_BYTES, &why)) {
    case WIRE_SENT:
        break;
    case WIRE_TOO_LARGE:
        log_write(LEVEL_ERROR, field_text(outgoing->head, "run"), "a %s was not sent: %s",
                  message_type(outgoing), why.message);
        if (message_is(outgoing, "reply"))
            send_error(self, to, field(outgoing->head, "id"), &why);
        break;
    case WIRE_FULL:
        self->drops[drop_counter_of(to)]++;
        break;
    case WIRE_NO_PEER:
        return false;
    }
    return true;
}

static void forget_body(router *self, size_t index)
{
    self->bodies[index] = self->bodies[--self->body_count];
}

static assembler take_unfinished(router *self, const peer *from)
{
    for (size_t i = 0; i < self->body_count; i++) {
        if (peer_equal(&self->bodies[i].from, from)) {
            assembler frames = self->bodies[i].frames;
            forget_body(self, i);
            return frames;
        }
    }
    return (assembler){0};
}

static void keep_unfinished(router *self, const peer *from, assembler *frames)
{
    if (self->body_count < UNFINISHED_MAX) {
        self->bodies[self->body_count++] = (unfinished){*from, *frames, clock_monotonic_ms()};
        return;
    }
    self->drops[drop_counter_of(from)]++;
    assembler_reset(frames);
}

static void assemble(router *self, frame_pair pair, size_t body_max_bytes, arrival *out)
{
    assembler frames = take_unfinished(self, &out->from);
    failure why;
    if (!assembler_feed(&frames, pair, body_max_bytes, &out->content, &why)) {
        /* The further chunks of a refused message need no refusal each. */
        if (pair.head_size > 0)
            send_error(self, &out->from, NULL, &why);
    } else if (!out->content) {
        keep_unfinished(self, &out->from, &frames);
    }
}

/* False for a peer whose key has been removed. */
static bool identify(const router *self, wire_frames *frames, arrival *out)
{
    size_t route_size = zmq_msg_size(&frames->frames[0]);
    if (route_size > ROUTE_MAX_BYTES)
        return false;
    out->from.size = (uint8_t)route_size;
    memcpy(out->from.route, zmq_msg_data(&frames->frames[0]), route_size);
    const char *user_id = self->gate ? zmq_msg_gets(&frames->frames[1], "User-Id") : NULL;
    out->granted_role = user_id ? gate_role(self->gate, user_id) : NULL;
    return !user_id || out->granted_role;
}

bool router_receive(router *self, worker_test *is_worker, void *context, arrival *out)
{
    wire_frames frames;
    if (!wire_receive(self->socket, &frames))
        return false;
    *out = (arrival){0};
    frame_pair pair;
    if (wire_frames_pair(&frames, 1, &pair) && identify(self, &frames, out))
        assemble(self, pair,
                 is_worker(context, &out->from) ? WORKER_BODY_MAX_BYTES : CLIENT_BODY_MAX_BYTES,
                 out);
    wire_frames_close(&frames);
    return true;
}

void router_tidy(router *self)
{
    if (self->gate)
        gate_reload(self->gate);
    for (size_t i = self->body_count; i-- > 0;) {
        if (clock_monotonic_ms() - self->bodies[i].heard_ms > UNFINISHED_PATIENCE_MS) {
            assembler_reset(&self->bodies[i].frames);
            forget_body(self, i);
        }
    }
}
