#include "broker/store/blobs.h"
#include "broker/base/names.h"

/* The chunk size is part of the stored format. */
enum { SMALL_BLOB_MAX_BYTES = 32 << 10, STORED_CHUNK_BYTES = 256 << 10 };

channel blob_channel(size_t size)
{
    return size <= SMALL_BLOB_MAX_BYTES ? CHANNEL_RECORDS : CHANNEL_BULK;
}

static short_text chunk_name(const char *name, size_t offset)
{
    if (offset == 0)
        return short_join(name, '#', "0");
    return short_format("%s#%zu", name, offset / STORED_CHUNK_BYTES);
}

void blob_put(storage *self, const char *key, const char *name, bytes *value)
{
    size_t size = bytes_size(value);
    for (size_t offset = 0; offset < size; offset += STORED_CHUNK_BYTES) {
        size_t left = size - offset;
        AUTO_BYTES bytes *chunk =
            bytes_slice(value, offset, left < STORED_CHUNK_BYTES ? left : STORED_CHUNK_BYTES);
        store_put(self, blob_channel(size), key, chunk_name(name, offset).text, chunk);
    }
}

void blob_get(storage *self, const char *key, const char *name, size_t size)
{
    for (size_t offset = 0; offset < size; offset += STORED_CHUNK_BYTES)
        store_do(self, blob_channel(size), OP_GET, key, chunk_name(name, offset).text);
}

/* Always with the records, so that the blob goes together with whatever named it. */
void blob_remove(storage *self, const char *key, const char *name, size_t size)
{
    for (size_t offset = 0; offset < size; offset += STORED_CHUNK_BYTES)
        store_do(self, CHANNEL_RECORDS, OP_REMOVE, key, chunk_name(name, offset).text);
}

bytes *blob_join(findings found)
{
    if (found.count == 1)
        return bytes_retain(found.values[0]);
    AUTO_BUFFER buffer joined = {0};
    buffer_reserve(&joined, found.count * STORED_CHUNK_BYTES);
    for (size_t i = 0; i < found.count; i++) {
        if (!found.values[i])
            return NULL;
        buffer_append(&joined, bytes_data(found.values[i]), bytes_size(found.values[i]));
    }
    return bytes_from_buffer(&joined);
}
