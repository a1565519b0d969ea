#include "eval/metrics/reads.h"

void reads_add(read_list *self, const catalog_table *entry, const catalog_column *column)
{
    if (!entry)
        return;
    if (!reads_have(self, entry, NULL))
        *LIST_ADD(self) = (one_read){entry, NULL};
    if (!reads_have(self, entry, column))
        *LIST_ADD(self) = (one_read){entry, column};
}

bool reads_have(const read_list *self, const catalog_table *entry, const catalog_column *column)
{
    for (size_t index = 0; index < self->count; index++)
        if (self->items[index].table == entry && self->items[index].column == column)
            return true;
    return false;
}

void reads_release(read_list *self)
{
    free(self->items);
    *self = (read_list){0};
}
