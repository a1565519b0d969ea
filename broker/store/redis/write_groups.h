/* A batch's writes, gathered into few commands, since Redis's cost is mostly for each command.
 * A batch is atomic, so only the writes to one key need to keep their order. */
#pragma once
#include "broker/store/batch.h"

/* Lua can pass only some thousands of arguments to a command. */
enum { GROUP_WRITES_MAX = 500 };

typedef struct {
    const store_op *op;
    size_t place; /* in its batch */
} placed_write;

/* Writes of one kind to one key. */
typedef struct {
    const placed_write *writes;
    size_t count;
} write_group;

typedef struct {
    write_group *items;
    size_t count;
    placed_write *writes;
} write_groups;

/* The result borrows from the batch. */
write_groups write_groups_of(const store_batch *batch);
void write_groups_release(write_groups *self);
#define AUTO_WRITE_GROUPS __attribute__((cleanup(write_groups_release)))
