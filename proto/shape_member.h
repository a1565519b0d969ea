/* How the files behind shape.h reach a struct's members. */
#pragma once
#include "proto/shape.h"
#include <string.h>

typedef LIST_OF(char) any_list;

static inline void *member_at(const void *value, size_t offset)
{
    return (char *)value + offset;
}

/* Pointers and lists are copied as bytes, because their real types are not known here. */
static inline void *pointer_read(const void *member)
{
    void *pointer;
    memcpy((void *)&pointer, member, sizeof pointer);
    return pointer;
}

static inline void pointer_write(void *member, void *pointer)
{
    memcpy(member, (const void *)&pointer, sizeof pointer);
}

static inline any_list list_read(const void *member)
{
    any_list list;
    memcpy(&list, member, sizeof list);
    return list;
}

static inline void list_write(void *member, any_list list)
{
    memcpy(member, &list, sizeof list);
}

/* NULL unless the struct keeps one. */
static inline json_t *original_of(const shape *self, const void *value)
{
    return self->keeps_original ? *(json_t **)member_at(value, self->original_offset) : NULL;
}
