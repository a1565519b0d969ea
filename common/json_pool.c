#include "common/json_pool.h"
#include "common/memory.h"
#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>

enum { SIZE_STEP = 16, CLASS_COUNT = 18, KEPT_PER_CLASS_MAX = 4096 };

#ifdef __SANITIZE_ADDRESS__
static const bool sanitized = true;
#else
static const bool sanitized = false;
#endif

/* It stands before each allocation. Jansson needs no stricter alignment than this leaves. */
typedef union header {
    size_t size_class;  /* while in use */
    union header *next; /* while kept */
} header;

static struct {
    header *first;
    size_t count;
} kept[CLASS_COUNT];

void *json_pool_allocate(size_t size)
{
    size_t size_class = (size + SIZE_STEP - 1) / SIZE_STEP;
    header *block = size_class < CLASS_COUNT ? kept[size_class].first : NULL;
    if (block) {
        kept[size_class].first = block->next;
        kept[size_class].count--;
    } else {
        block = memory_resize(NULL, sizeof *block + size_class * SIZE_STEP, 1);
    }
    block->size_class = size_class;
    return block + 1;
}

void json_pool_release(void *memory)
{
    header *block = (header *)memory - 1;
    size_t size_class = block->size_class;
    if (size_class >= CLASS_COUNT || kept[size_class].count == KEPT_PER_CLASS_MAX) {
        free(block);
        return;
    }
    block->next = kept[size_class].first;
    kept[size_class].first = block;
    kept[size_class].count++;
}

static void *allocate_or_abort(size_t size)
{
    return memory_require(malloc(size));
}

void json_allocator_install(void)
{
    json_set_alloc_funcs(allocate_or_abort, free);
}

void json_pool_install(void)
{
    if (sanitized)
        json_allocator_install();
    else
        json_set_alloc_funcs(json_pool_allocate, json_pool_release);
}
