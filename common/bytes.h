/* Immutable bytes with a reference count, so bulk data is shared and never copied. */
#pragma once
#include "common/buffer.h"

typedef struct bytes bytes;

/* Each of these returns a reference that the caller releases. */
bytes *bytes_copy(const void *data, size_t size);
/* Takes the buffer's memory and leaves it empty. */
bytes *bytes_from_buffer(buffer *source);
/* Shares a range of `whole`, and keeps it alive. */
bytes *bytes_slice(bytes *whole, size_t offset, size_t size);
/* Accepts NULL. */
bytes *bytes_retain(bytes *self);

/* Accepts an empty handle, and clears it. Safe from any thread. */
void bytes_release(bytes **self);

/* There is no terminating NUL. Both accept NULL as empty. */
const char *bytes_data(const bytes *self);
size_t bytes_size(const bytes *self);

#define AUTO_BYTES __attribute__((cleanup(bytes_release)))
