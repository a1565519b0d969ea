#include "broker/store/documents.h"
#include "broker/store/blobs.h"
#include "common/text.h"

short_text document_blob_name(const char *which, const document *self)
{
    return short_join(which, '.', self->version);
}

document document_write(storage *store, const char *key, const char *which, bytes *content)
{
    document written = {.size = (int64_t)bytes_size(content)};
    SET_CHARS(written.version, digest_of(bytes_data(content), bytes_size(content)).hex);
    blob_put(store, key, document_blob_name(which, &written).text, content);
    return written;
}

static void remove_unless_kept(storage *store, const char *key, const char *which,
                               const document *removed, const document *kept)
{
    if (!kept || !text_equal(kept->version, removed->version))
        blob_remove(store, key, document_blob_name(which, removed).text, (size_t)removed->size);
}

void document_commit(storage *store, const char *key, const char *which, document *current,
                     const document *written)
{
    remove_unless_kept(store, key, which, current, written);
    *current = *written;
}

void document_abandon(storage *store, const char *key, const char *which, const document *current,
                      const document *written)
{
    remove_unless_kept(store, key, which, written, current);
}
