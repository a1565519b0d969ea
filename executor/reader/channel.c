#include "executor/reader/channel.h"
#include "common/file.h"
#include "proto/message.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_READ_BYTES = 900, GATHER_MAX_BYTES = 16 << 10 };
enum { TOTAL_MAX_BYTES = WORKER_BODY_MAX_BYTES + HEAD_MAX_BYTES };

/* Precedes the struct and the parts. Both ends are the same program, so this is its own format. */
typedef struct {
    uint32_t head_size;
    uint32_t part_sizes[CHANNEL_PARTS_MAX]; /* 0 for none */
} frame;

void channel_parts_release(channel_parts *self)
{
    for (size_t i = 0; i < CHANNEL_PARTS_MAX; i++)
        bytes_release(&self->items[i]);
}

static size_t body_size(const frame *sizes)
{
    size_t total = 0;
    for (size_t i = 0; i < CHANNEL_PARTS_MAX; i++)
        total += sizes->part_sizes[i];
    return total;
}

bool channel_send(int fd, const shape *of, const void *value, const channel_parts *parts)
{
    frame sizes = {0};
    AUTO_BUFFER buffer out = {0};
    buffer_reserve(&out, FIRST_READ_BYTES);
    buffer_append(&out, &sizes, sizeof sizes);
    shape_pack(of, value, &out);
    sizes.head_size = (uint32_t)(out.size - sizeof sizes);
    for (size_t i = 0; i < CHANNEL_PARTS_MAX; i++)
        sizes.part_sizes[i] = (uint32_t)bytes_size(parts->items[i]);
    memcpy(out.data, &sizes, sizeof sizes);

    /* A small body goes in the same write, so that the other side wakes once. */
    size_t gathered = body_size(&sizes) <= GATHER_MAX_BYTES ? CHANNEL_PARTS_MAX : 0;
    for (size_t i = 0; i < gathered; i++)
        buffer_append(&out, bytes_data(parts->items[i]), sizes.part_sizes[i]);
    bool sent = file_write_all(fd, out.data, out.size);
    for (size_t i = gathered; sent && i < CHANNEL_PARTS_MAX; i++)
        sent = file_write_all(fd, bytes_data(parts->items[i]), sizes.part_sizes[i]);
    return sent;
}

/* 0 until the frame has arrived. */
static size_t expected_size(const buffer *partial, frame *sizes)
{
    if (partial->size < sizeof *sizes)
        return 0;
    memcpy(sizes, partial->data, sizeof *sizes);
    return sizeof *sizes + sizes->head_size + body_size(sizes);
}

static void take_parts(buffer *partial, const frame *sizes, channel_parts *parts)
{
    AUTO_BYTES bytes *whole = bytes_from_buffer(partial);
    size_t offset = sizeof *sizes + sizes->head_size;
    for (size_t i = 0; i < CHANNEL_PARTS_MAX && sizes->part_sizes[i] > 0; i++) {
        parts->items[i] = bytes_slice(whole, offset, sizes->part_sizes[i]);
        offset += sizes->part_sizes[i];
    }
}

channel_state channel_receive(int fd, buffer *partial, const shape *of, void *value,
                              channel_parts *parts)
{
    frame sizes = {0};
    size_t total = expected_size(partial, &sizes);
    size_t wanted = total ? total - partial->size : FIRST_READ_BYTES;
    ssize_t got = read(fd, buffer_reserve(partial, wanted), wanted);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return CHANNEL_WAITING;
    if (got <= 0)
        return CHANNEL_CLOSED;
    partial->size += (size_t)got;
    total = expected_size(partial, &sizes);
    if (total > TOTAL_MAX_BYTES)
        return CHANNEL_CLOSED;
    if (total == 0 || partial->size < total)
        return CHANNEL_WAITING;

    failure why;
    if (!shape_unpack(of, partial->data + sizeof sizes, sizes.head_size, value, (shape_rules){0},
                      &why))
        return CHANNEL_CLOSED;
    take_parts(partial, &sizes, parts);
    return CHANNEL_RECEIVED;
}
