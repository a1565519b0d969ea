#include "broker/store/objects.h"
#include "broker/base/names.h"
#include <inttypes.h>

static const char INDEX_KEY[] = "results";

channel folder_channel(bool in_redis)
{
    return in_redis ? CHANNEL_BULK : CHANNEL_RESULTS;
}

static short_text key_of(folder where)
{
    return short_format("%s%s", where.in_redis ? "result/" : "", where.name);
}

void piece_put(storage *self, folder where, int64_t number, bytes *content)
{
    if (where.in_redis && number == 0)
        store_do(self, CHANNEL_BULK, OP_INDEX, INDEX_KEY, where.name);
    store_put(self, folder_channel(where.in_redis), key_of(where).text,
              short_format("%" PRId64, number).text, content);
}

void piece_get(storage *self, folder where, int64_t number)
{
    store_do(self, folder_channel(where.in_redis), OP_GET, key_of(where).text,
             short_format("%" PRId64, number).text);
}

void folder_delete(storage *self, folder deleted)
{
    store_do(self, folder_channel(deleted.in_redis), OP_DELETE, key_of(deleted).text, NULL);
    if (deleted.in_redis)
        store_do(self, CHANNEL_BULK, OP_UNINDEX, INDEX_KEY, deleted.name);
}

void folders_list(storage *self, bool in_redis, const char *after, int limit)
{
    store_range(self, folder_channel(in_redis), OP_RANGE, INDEX_KEY, after, limit);
}
