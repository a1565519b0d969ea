#include "broker/store/results/checksum.h"
#include "common/digest.h"
#include <string.h>

enum { SUM_BYTES = sizeof(digest) - 1 };

bool checked_put(backend *store, const char *folder, const char *name, const bytes *content,
                 failure *why)
{
    buffer draft = {0};
    buffer_reserve(&draft, bytes_size(content) + SUM_BYTES);
    buffer_append(&draft, bytes_data(content), bytes_size(content));
    buffer_append(&draft, digest_of(bytes_data(content), bytes_size(content)).hex, SUM_BYTES);
    AUTO_BYTES bytes *file = bytes_from_buffer(&draft);
    return store->put(store, folder, name, file, why);
}

static bool is_intact(const bytes *file)
{
    if (bytes_size(file) < SUM_BYTES)
        return false;
    size_t size = bytes_size(file) - SUM_BYTES;
    return memcmp(digest_of(bytes_data(file), size).hex, bytes_data(file) + size, SUM_BYTES) == 0;
}

bool checked_get(backend *store, const char *folder, const char *name, bytes **content,
                 failure *why)
{
    AUTO_BYTES bytes *file = NULL;
    if (!store->get(store, folder, name, &file, why))
        return false;
    if (file && !is_intact(file))
        return fail(why, KIND_EXECUTION_FAILED,
                    "its file %s/%s is damaged; run the query again, or restore a backup", folder,
                    name);
    *content = file ? bytes_slice(file, 0, bytes_size(file) - SUM_BYTES) : NULL;
    return true;
}
