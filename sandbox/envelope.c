#include "sandbox/envelope.h"
#include "common/json.h"
#include "proto/pack.h"
#include <endian.h>
#include <string.h>

enum { SIZE_BYTES = sizeof(uint64_t), PREFIX_BYTES = 2 * SIZE_BYTES };

static void append_size(buffer *out, size_t size)
{
    uint64_t encoded = htole64(size);
    buffer_append(out, &encoded, sizeof encoded);
}

static uint64_t read_size(const char *data)
{
    uint64_t encoded;
    memcpy(&encoded, data, sizeof encoded);
    return le64toh(encoded);
}

bytes *envelope_start(const message *outgoing)
{
    json_auto_t *head = json_copy(outgoing->head);
    json_t *sizes = json_array();
    for (size_t i = 0; i < outgoing->part_count; i++)
        json_array_append_new(sizes, json_integer((json_int_t)bytes_size(outgoing->parts[i])));
    json_object_set_new(head, "parts", sizes);
    AUTO_BYTES bytes *packed = pack_document(head);

    buffer start = {0};
    append_size(&start, SIZE_BYTES + bytes_size(packed) + message_body_size(outgoing));
    append_size(&start, bytes_size(packed));
    buffer_append(&start, bytes_data(packed), bytes_size(packed));
    return bytes_from_buffer(&start);
}

bool envelope_is_complete(const buffer *received)
{
    return received->size >= SIZE_BYTES && received->size - SIZE_BYTES >= read_size(received->data);
}

static bool add_parts(message *opened, bytes *received, size_t offset)
{
    const json_t *sizes = field(opened->head, "parts");
    if (json_array_size(sizes) > PARTS_MAX)
        return false;
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *given = json_array_get(sizes, i);
        size_t size = (size_t)json_integer_value(given);
        if (!json_is_integer(given) || size > bytes_size(received) - offset)
            return false;
        AUTO_BYTES bytes *part = bytes_slice(received, offset, size);
        message_add_part(opened, part);
        offset += size;
    }
    return offset == bytes_size(received);
}

message *envelope_open(bytes *received)
{
    if (bytes_size(received) < PREFIX_BYTES)
        return NULL;
    uint64_t head_size = read_size(bytes_data(received) + SIZE_BYTES);
    if (head_size > HEAD_MAX_BYTES || head_size > bytes_size(received) - PREFIX_BYTES)
        return NULL;
    failure ignored;
    json_t *head = unpack_document(bytes_data(received) + PREFIX_BYTES, head_size, &ignored);
    if (!head)
        return NULL;
    message *opened = message_with("reply", head);
    if (!add_parts(opened, received, PREFIX_BYTES + head_size))
        message_destroy(&opened);
    return opened;
}
