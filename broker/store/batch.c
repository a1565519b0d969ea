#include "broker/store/batch.h"
#include "common/memory.h"

void op_add_found(store_op *op, const void *data, size_t size)
{
    op->found = (bytes **)memory_resize((void *)op->found, op->found_count + 1, sizeof(bytes *));
    op->found[op->found_count++] = data ? bytes_copy(data, size) : NULL;
}
