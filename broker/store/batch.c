#include "broker/store/batch.h"
#include "common/memory.h"

void op_share_found(store_op *op, bytes *value)
{
    op->found = (bytes **)memory_resize((void *)op->found, op->found_count + 1, sizeof(bytes *));
    op->found[op->found_count++] = bytes_retain(value);
}

void op_add_found(store_op *op, const void *data, size_t size)
{
    AUTO_BYTES bytes *copy = data ? bytes_copy(data, size) : NULL;
    op_share_found(op, copy);
}
