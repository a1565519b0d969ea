#include "proto/message.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <stdlib.h>

message *message_new(const char *type)
{
    return message_with(type, NULL);
}

message *message_with(const char *type, json_t *fields)
{
    message *self = NEW(message);
    self->head = fields ? fields : memory_require(json_object());
    field_set_integer(self->head, "v", PROTOCOL_VERSION);
    field_set_text(self->head, "type", type);
    return self;
}

void message_destroy(message **self)
{
    if (!*self)
        return;
    for (size_t i = 0; i < (*self)->part_count; i++)
        bytes_release(&(*self)->parts[i]);
    free((void *)(*self)->parts);
    json_decref((*self)->head);
    free(*self);
    *self = NULL;
}

const char *message_type(const message *self)
{
    return field_text_or(self->head, "type", "");
}

bool message_is(const message *self, const char *type)
{
    return text_equal(message_type(self), type);
}

void message_add_part(message *self, bytes *part)
{
    self->parts =
        (bytes **)memory_resize((void *)self->parts, self->part_count + 1, sizeof(bytes *));
    self->parts[self->part_count++] = part ? bytes_retain(part) : bytes_copy("", 0);
}

bytes *message_part(const message *self, size_t index)
{
    return index < self->part_count ? self->parts[index] : NULL;
}

size_t message_body_size(const message *self)
{
    size_t size = 0;
    for (size_t i = 0; i < self->part_count; i++)
        size += bytes_size(self->parts[i]);
    return size;
}
