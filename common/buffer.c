#include "common/buffer.h"
#include "common/memory.h"
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 256 };

char *buffer_reserve(buffer *self, size_t extra)
{
    size_t needed = self->size + extra + 1;
    if (needed > self->capacity) {
        size_t doubled = self->capacity ? self->capacity * 2 : FIRST_CAPACITY;
        self->capacity = doubled > needed ? doubled : needed;
        self->data = memory_resize(self->data, self->capacity, 1);
        self->data[self->size] = '\0';
    }
    return self->data + self->size;
}

void buffer_append(buffer *self, const void *data, size_t size)
{
    char *end = buffer_reserve(self, size);
    if (size)
        memcpy(end, data, size);
    end[size] = '\0';
    self->size += size;
}

void buffer_append_text(buffer *self, const char *text)
{
    buffer_append(self, text, strlen(text));
}

void buffer_append_char(buffer *self, char character)
{
    char *end = buffer_reserve(self, 1);
    end[0] = character;
    end[1] = '\0';
    self->size++;
}

void buffer_vprintf(buffer *self, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *end = buffer_reserve(self, 0);
    size_t room = self->capacity - self->size;
    int length = vsnprintf(end, room, format, arguments);
    assert(length >= 0);
    if ((size_t)length >= room)
        vsnprintf(buffer_reserve(self, (size_t)length), (size_t)length + 1, format, again);
    self->size += (size_t)length;
    va_end(again);
}

void buffer_printf(buffer *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(self, format, arguments);
    va_end(arguments);
}

void buffer_truncate(buffer *self, size_t size)
{
    assert(size <= self->size);
    self->size = size;
    if (self->data)
        self->data[size] = '\0';
}

const char *buffer_text(const buffer *self)
{
    return self->data ? self->data : "";
}

char *buffer_take(buffer *self)
{
    *buffer_reserve(self, 0) = '\0';
    char *text = self->data;
    *self = (buffer){0};
    return text;
}

void buffer_release(buffer *self)
{
    free(self->data);
    *self = (buffer){0};
}
