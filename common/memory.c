#include "common/memory.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *require(void *memory)
{
    if (!memory) {
        fputs("askq: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *memory_new(size_t count, size_t size)
{
    return require(calloc(count ? count : 1, size));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return require(reallocarray(memory, count ? count : 1, size));
}

void memory_release(void *pointer_to_pointer)
{
    free(*(void **)pointer_to_pointer);
}

void memory_close_fd(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}
