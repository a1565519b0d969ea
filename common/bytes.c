#include "common/bytes.h"
#include "common/memory.h"
#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

struct bytes {
    atomic_size_t references;
    char *data;
    size_t size;
    bytes *whole; /* the owner of data, for a slice */
};

static bytes *bytes_new(char *data, size_t size, bytes *whole)
{
    bytes *self = NEW(bytes);
    atomic_init(&self->references, 1);
    self->data = data;
    self->size = size;
    self->whole = whole;
    return self;
}

bytes *bytes_from_buffer(buffer *source)
{
    size_t size = source->size;
    return bytes_new(buffer_take(source), size, NULL);
}

bytes *bytes_copy(const void *data, size_t size)
{
    buffer copy = {0};
    buffer_append(&copy, data, size);
    return bytes_from_buffer(&copy);
}

bytes *bytes_slice(bytes *whole, size_t offset, size_t size)
{
    assert(offset <= whole->size && size <= whole->size - offset);
    if (size == whole->size)
        return bytes_retain(whole);
    return bytes_new(whole->data + offset, size, bytes_retain(whole));
}

bytes *bytes_retain(bytes *self)
{
    if (self)
        atomic_fetch_add(&self->references, 1);
    return self;
}

void bytes_release(bytes **self)
{
    bytes *released = *self;
    *self = NULL;
    if (!released || atomic_fetch_sub(&released->references, 1) > 1)
        return;
    if (released->whole)
        bytes_release(&released->whole);
    else
        free(released->data);
    free(released);
}

const char *bytes_data(const bytes *self)
{
    return self ? self->data : "";
}

size_t bytes_size(const bytes *self)
{
    return self ? self->size : 0;
}
