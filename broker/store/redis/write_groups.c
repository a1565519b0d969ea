#include "broker/store/redis/write_groups.h"
#include "common/memory.h"
#include <stdlib.h>
#include <string.h>

static int compare_writes(const void *left, const void *right)
{
    const placed_write *one = left;
    const placed_write *other = right;
    int by_key = strcmp(one->op->key, other->op->key);
    return by_key ? by_key : (one->place > other->place) - (one->place < other->place);
}

static bool can_join(const write_group *group, const store_op *next)
{
    const store_op *first = group->writes[0].op;
    return group->count < GROUP_WRITES_MAX && first->kind == next->kind &&
           strcmp(first->key, next->key) == 0;
}

write_groups write_groups_of(const store_batch *batch)
{
    size_t most = 0;
    const store_op *op;
    TAILQ_FOREACH (op, &batch->ops, entry)
        most += op_writes(op);
    write_groups self = {.items = memory_resize(NULL, most, sizeof(write_group)),
                         .writes = memory_resize(NULL, most, sizeof(placed_write))};
    size_t count = 0;
    TAILQ_FOREACH (op, &batch->ops, entry) {
        if (op_writes(op)) {
            self.writes[count] = (placed_write){op, count};
            count++;
        }
    }
    qsort(self.writes, count, sizeof *self.writes, compare_writes);

    for (const placed_write *next = self.writes; next < self.writes + count; next++)
        if (self.count > 0 && can_join(&self.items[self.count - 1], next->op))
            self.items[self.count - 1].count++;
        else
            self.items[self.count++] = (write_group){next, 1};
    return self;
}

void write_groups_release(write_groups *self)
{
    free(self->items);
    free(self->writes);
}
