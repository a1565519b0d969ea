#include "executor/slot/channel.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/pack.h"
#include <assert.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_READ_BYTES = 900, GATHER_MAX_BYTES = 16 << 10 };

/* Precedes the head and the parts. Both ends are the same program, so this is its own format. */
typedef struct {
    uint32_t head_size;
    uint32_t part_count;
    uint32_t part_sizes[CHANNEL_PARTS_MAX];
} frame;

bool channel_send(int fd, const message *outgoing)
{
    assert(outgoing->part_count <= CHANNEL_PARTS_MAX);
    frame sizes = {.part_count = (uint32_t)outgoing->part_count};
    AUTO_BUFFER buffer out = {0};
    buffer_reserve(&out, FIRST_READ_BYTES);
    buffer_append(&out, &sizes, sizeof sizes);
    pack_append(&out, outgoing->head);
    sizes.head_size = (uint32_t)(out.size - sizeof sizes);
    for (size_t i = 0; i < outgoing->part_count; i++)
        sizes.part_sizes[i] = (uint32_t)bytes_size(outgoing->parts[i]);
    memcpy(out.data, &sizes, sizeof sizes);

    /* A small body goes in the same write, so that the reader wakes once. */
    size_t gathered = message_body_size(outgoing) <= GATHER_MAX_BYTES ? outgoing->part_count : 0;
    for (size_t i = 0; i < gathered; i++)
        buffer_append(&out, bytes_data(outgoing->parts[i]), bytes_size(outgoing->parts[i]));
    bool sent = file_write_all(fd, out.data, out.size);
    for (size_t i = gathered; sent && i < outgoing->part_count; i++)
        sent = file_write_all(fd, bytes_data(outgoing->parts[i]), bytes_size(outgoing->parts[i]));
    return sent;
}

/* 0 until the frame has arrived. */
static size_t expected_size(const buffer *partial, frame *sizes)
{
    if (partial->size < sizeof *sizes)
        return 0;
    memcpy(sizes, partial->data, sizeof *sizes);
    size_t total = sizeof *sizes + sizes->head_size;
    for (size_t i = 0; i < CHANNEL_PARTS_MAX; i++)
        total += sizes->part_sizes[i];
    return total;
}

static message *take_message(buffer *partial, const frame *sizes)
{
    failure why;
    json_t *head = unpack_document(partial->data + sizeof *sizes, sizes->head_size, &why);
    if (!head)
        return NULL;
    message *taken = NEW(message);
    taken->head = head;
    AUTO_BYTES bytes *whole = bytes_from_buffer(partial);
    size_t offset = sizeof *sizes + sizes->head_size;
    for (size_t i = 0; i < sizes->part_count && i < CHANNEL_PARTS_MAX; i++) {
        AUTO_BYTES bytes *part = bytes_slice(whole, offset, sizes->part_sizes[i]);
        message_add_part(taken, part);
        offset += sizes->part_sizes[i];
    }
    return taken;
}

channel_state channel_receive(int fd, buffer *partial, message **received)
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
    if (total == 0 || partial->size < total)
        return CHANNEL_WAITING;
    *received = take_message(partial, &sizes);
    return *received ? CHANNEL_MESSAGE : CHANNEL_CLOSED;
}
