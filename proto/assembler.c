#include "proto/assembler.h"
#include "common/json.h"
#include "common/memory.h"
#include "proto/pack.h"

void assembler_reset(assembler *self)
{
    message_destroy(&self->unfinished);
    buffer_release(&self->body);
    self->body_size = 0;
}

static bool sum_part_sizes(const json_t *sizes, size_t max_bytes, size_t *sum, failure *why)
{
    if (sizes && (!json_is_array(sizes) || json_array_size(sizes) > PARTS_MAX))
        return fail(why, KIND_INVALID_REQUEST, "parts must list at most %d sizes", PARTS_MAX);
    size_t index;
    json_t *size;
    json_array_foreach (sizes, index, size) {
        json_int_t value = json_is_integer(size) ? json_integer_value(size) : -1;
        if (value < 0 || (size_t)value > max_bytes - *sum)
            return fail(why, KIND_INVALID_REQUEST,
                        "parts must be sizes of at most %zu bytes in all", max_bytes);
        *sum += (size_t)value;
    }
    return true;
}

static bool begin(assembler *self, frame_pair frames, size_t body_max_bytes, failure *why)
{
    assembler_reset(self);
    if (frames.head_size > HEAD_MAX_BYTES)
        return fail(why, KIND_INVALID_REQUEST, "a head has at most %d bytes", HEAD_MAX_BYTES);
    json_t *head = unpack_document(frames.head, frames.head_size, why);
    if (!head)
        return false;
    self->unfinished = NEW(message);
    self->unfinished->head = head;
    if (!field_text(head, "type"))
        return fail(why, KIND_INVALID_REQUEST, "a head needs a type");
    return sum_part_sizes(field(head, "parts"), body_max_bytes, &self->body_size, why);
}

static bool add_chunk(assembler *self, frame_pair frames, failure *why)
{
    if (!self->unfinished)
        return fail(why, KIND_INVALID_REQUEST, "a chunk came with no head");
    if (frames.chunk_size > CHUNK_MAX_BYTES ||
        frames.chunk_size > self->body_size - self->body.size)
        return fail(why, KIND_INVALID_REQUEST, "a chunk is larger than its limit or its body");
    if (frames.chunk_size > 0) {
        buffer_reserve(&self->body, self->body_size - self->body.size);
        buffer_append(&self->body, frames.chunk, frames.chunk_size);
    }
    return true;
}

static message *finish(assembler *self)
{
    message *finished = self->unfinished;
    self->unfinished = NULL;
    const json_t *sizes = field(finished->head, "parts");
    if (!sizes)
        return finished;

    AUTO_BYTES bytes *body = bytes_from_buffer(&self->body);
    size_t offset = 0;
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        size_t size = (size_t)json_integer_value(json_array_get(sizes, i));
        AUTO_BYTES bytes *part = bytes_slice(body, offset, size);
        message_add_part(finished, part);
        offset += size;
    }
    json_object_del(finished->head, "parts");
    return finished;
}

bool assembler_feed(assembler *self, frame_pair frames, size_t body_max_bytes, message **finished,
                    failure *why)
{
    *finished = NULL;
    bool has_head = frames.head_size > 0;
    if ((has_head && !begin(self, frames, body_max_bytes, why)) || !add_chunk(self, frames, why)) {
        assembler_reset(self);
        return false;
    }
    if (self->body.size == self->body_size)
        *finished = finish(self);
    return true;
}
