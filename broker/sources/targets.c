#include "broker/sources/targets.h"
#include "broker/sources/state.h"

bool sources_use_path(const sources *self, const char *path)
{
    AUTO_RECORDS record_list all = records_under(self->by_name, "");
    for (size_t i = 0; i < all.count; i++) {
        const source *each = all.items[i];
        if (each->target && strstr(each->target, path))
            return true;
    }
    return false;
}
