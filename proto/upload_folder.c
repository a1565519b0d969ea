#include "proto/upload_folder.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/file_format.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { HEX_DIGITS = 16 };

/* What stands between the root and the random digits. The caller frees it. */
static char *stem_of(const char *tenant, const char *source_name)
{
    digest named = digest_of(source_name, strlen(source_name));
    return text_format("/%s/%.*s-", tenant, HEX_DIGITS, named.hex);
}

char *upload_folder_draw(const char *root, const char *tenant, const char *source_name)
{
    AUTO_FREE char *stem = stem_of(tenant, source_name);
    return text_format("%s%s%.*s", root, stem, HEX_DIGITS, digest_random().hex);
}

bool upload_folder_is_of(const char *path, const char *tenant, const char *source_name)
{
    AUTO_FREE char *stem = stem_of(tenant, source_name);
    const char *found = path ? strstr(path, stem) : NULL;
    const char *digits = found ? found + strlen(stem) : "";
    return strspn(digits, "0123456789abcdef") == HEX_DIGITS && !digits[HEX_DIGITS];
}

bool upload_folder_is_here(const char *path)
{
    AUTO_FREE char *given = uploads_path();
    AUTO_FREE char *root = realpath(given, NULL);
    if (!root || !text_starts_with(path, root) || path[strlen(root)] != '/')
        return false;
    return strchr(path + strlen(root) + 1, '/') == strrchr(path, '/');
}

bool upload_folder_remove(const char *path)
{
    if (!path || !upload_folder_is_here(path))
        return false;
    /* A link on the way could lead to anybody's files. */
    AUTO_FREE char *real = realpath(path, NULL);
    if (text_equal(real, path))
        folder_remove(path);
    return access(path, F_OK) != 0 && errno == ENOENT;
}
