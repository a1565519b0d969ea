/* Allocation that aborts when memory runs out, and scope-bound cleanup. */
#pragma once
#include <stddef.h>

/* Zeroed memory; never NULL. */
__attribute__((returns_nonnull)) void *memory_new(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t count, size_t size);

/* For memory from another allocator: aborts on NULL, and gives back anything else. */
__attribute__((returns_nonnull)) void *memory_require(void *memory);

/* From now on, allocations fail once this process holds `bytes` more than it does now. */
void memory_limit_growth(size_t bytes);

void memory_release(void *pointer_to_pointer);
void memory_close_fd(const int *fd);

/* Always initialise a variable that carries one of these. */
#define AUTO_FREE __attribute__((cleanup(memory_release)))
#define AUTO_CLOSE __attribute__((cleanup(memory_close_fd)))

#define NEW(type) ((type *)memory_new(1, sizeof(type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
