#include "proto/wire.h"
#include "common/json.h"
#include "proto/pack.h"
#include <errno.h>
#include <sched.h>

enum { USUAL_HEAD_BYTES = 1000 };

static bool pack_head(const message *outgoing, size_t body_max_bytes, buffer *out, failure *why)
{
    if (message_body_size(outgoing) > body_max_bytes || outgoing->part_count > PARTS_MAX)
        return fail(why, KIND_INVALID_REQUEST, "the data is past the limit of %zu MiB or %d parts",
                    body_max_bytes >> 20, PARTS_MAX);
    json_t *sizes = outgoing->part_count ? json_array() : NULL;
    for (size_t i = 0; i < outgoing->part_count; i++)
        json_array_append_new(sizes, json_integer((json_int_t)bytes_size(outgoing->parts[i])));
    json_object_del(outgoing->head, "parts");
    if (sizes)
        json_object_set_new(outgoing->head, "parts", sizes);
    buffer_reserve(out, USUAL_HEAD_BYTES);
    bool is_shallow = pack_append_within(out, outgoing->head, PACK_DEPTH_MAX);
    if (sizes)
        json_object_del(outgoing->head, "parts");
    if (!is_shallow)
        return fail(why, KIND_INVALID_REQUEST, "the message is nested more than %d levels deep",
                    PACK_DEPTH_MAX);

    if (out->size > HEAD_MAX_BYTES)
        return fail(why, KIND_INVALID_REQUEST, "the message is larger than the limit of %d MiB",
                    HEAD_MAX_BYTES >> 20);
    return true;
}

static bool send_frame(void *socket, const void *data, size_t size, bool more)
{
    int status;
    do
        status = zmq_send(socket, data, size, ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0));
    while (status < 0 && errno == EINTR);
    return status >= 0;
}

static bool send_route(void *socket, wire_route route)
{
    return !route.data || send_frame(socket, route.data, route.size, true);
}

static void release_chunk(void *data, void *owner)
{
    (void)data;
    bytes *part = owner;
    bytes_release(&part);
}

static bool send_shared_chunk(void *socket, bytes *part, size_t offset, size_t size)
{
    zmq_msg_t chunk;
    zmq_msg_init_data(&chunk, (char *)bytes_data(part) + offset, size, release_chunk,
                      bytes_retain(part));
    int status;
    do
        status = zmq_msg_send(&chunk, socket, ZMQ_DONTWAIT);
    while (status < 0 && errno == EINTR);
    zmq_msg_close(&chunk);
    return status >= 0;
}

static bool send_in_chunks(void *socket, wire_route route, bytes *part)
{
    for (size_t offset = 0; offset < bytes_size(part); offset += CHUNK_MAX_BYTES) {
        size_t left = bytes_size(part) - offset;
        size_t size = left < CHUNK_MAX_BYTES ? left : CHUNK_MAX_BYTES;
        if (!send_route(socket, route) || !send_frame(socket, "", 0, true) ||
            !send_shared_chunk(socket, part, offset, size))
            return false;
    }
    return true;
}

static bool send_whole_body(void *socket, const message *outgoing)
{
    if (outgoing->part_count == 1)
        return send_frame(socket, bytes_data(outgoing->parts[0]), bytes_size(outgoing->parts[0]),
                          false);
    AUTO_BUFFER buffer body = {0};
    for (size_t i = 0; i < outgoing->part_count; i++)
        buffer_append(&body, bytes_data(outgoing->parts[i]), bytes_size(outgoing->parts[i]));
    return send_frame(socket, body.data, body.size, false);
}

static bool send_frames(void *socket, wire_route route, const buffer *head, const message *outgoing)
{
    size_t body_size = message_body_size(outgoing);
    bool body_rides_along = body_size > 0 && body_size <= CHUNK_MAX_BYTES;
    if (!send_route(socket, route) || !send_frame(socket, head->data, head->size, body_rides_along))
        return false;
    if (body_rides_along)
        return send_whole_body(socket, outgoing);
    for (size_t i = 0; i < outgoing->part_count; i++)
        if (!send_in_chunks(socket, route, outgoing->parts[i]))
            return false;
    return true;
}

wire_result wire_send(void *socket, wire_route route, const message *outgoing,
                      size_t body_max_bytes, failure *why)
{
    AUTO_BUFFER buffer head = {0};
    if (!pack_head(outgoing, body_max_bytes, &head, why))
        return WIRE_TOO_LARGE;
    if (send_frames(socket, route, &head, outgoing))
        return WIRE_SENT;
    return errno == EHOSTUNREACH ? WIRE_NO_PEER : WIRE_FULL;
}

static bool receive_frame(void *socket, zmq_msg_t *frame)
{
    zmq_msg_init(frame);
    int status;
    do
        status = zmq_msg_recv(frame, socket, ZMQ_DONTWAIT);
    while (status < 0 && errno == EINTR);
    return status >= 0;
}

bool wire_receive(void *socket, wire_frames *out)
{
    out->count = 0;
    for (bool more = true; more; out->count++) {
        zmq_msg_t surplus;
        zmq_msg_t *frame = out->count < WIRE_FRAMES_MAX ? &out->frames[out->count] : &surplus;
        if (!receive_frame(socket, frame)) {
            wire_frames_close(out);
            return false;
        }
        more = zmq_msg_more(frame);
        if (frame == &surplus)
            zmq_msg_close(frame);
    }
    return true;
}

void wire_frames_close(wire_frames *self)
{
    for (size_t i = 0; i < self->count && i < WIRE_FRAMES_MAX; i++)
        zmq_msg_close(&self->frames[i]);
    self->count = 0;
}

bool wire_frames_pair(wire_frames *self, size_t first, frame_pair *out)
{
    if (self->count != first + 1 && self->count != first + 2)
        return false;
    zmq_msg_t *head = &self->frames[first];
    *out = (frame_pair){.head = zmq_msg_data(head), .head_size = zmq_msg_size(head)};
    if (self->count == first + 2) {
        out->chunk = zmq_msg_data(head + 1);
        out->chunk_size = zmq_msg_size(head + 1);
    }
    return true;
}

/* An ordinary I/O thread preempts its sender for each message, while a batch thread waits for a
 * free core and then sends several at once. It inherits the policy from here because libzmq's own
 * option aborts where the kernel refuses the change. */
void *wire_first_socket(void *context, int type)
{
    const struct sched_param unranked = {0};
    bool changed =
        sched_getscheduler(0) == SCHED_OTHER && sched_setscheduler(0, SCHED_BATCH, &unranked) == 0;
    void *socket = zmq_socket(context, type);
    if (changed)
        sched_setscheduler(0, SCHED_OTHER, &unranked);
    return socket;
}

void wire_set_option(void *socket, int option, int value)
{
    zmq_setsockopt(socket, option, &value, sizeof value);
}
