/* A growing run of bytes. Start from {0}; after any append, data ends in a NUL. */
#pragma once
#include <stdarg.h>
#include <stddef.h>

typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} buffer;

void buffer_append(buffer *self, const void *data, size_t size);
void buffer_append_text(buffer *self, const char *text);
void buffer_append_char(buffer *self, char character);
__attribute__((format(printf, 2, 3))) void buffer_printf(buffer *self, const char *format, ...);
__attribute__((format(printf, 2, 0))) void buffer_vprintf(buffer *self, const char *format,
                                                          va_list arguments);

/* Makes room for `extra` more bytes and a NUL, and returns where they go. */
char *buffer_reserve(buffer *self, size_t extra);
/* Keeps the first `size` bytes. */
void buffer_truncate(buffer *self, size_t size);
/* Borrowed; "" for an empty buffer. */
const char *buffer_text(const buffer *self);
/* Hands the text to the caller, who frees it, and leaves the buffer empty. Never NULL. */
char *buffer_take(buffer *self);
void buffer_release(buffer *self);

#define AUTO_BUFFER __attribute__((cleanup(buffer_release)))
