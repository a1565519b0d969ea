#include "broker/server/revocations.h"
#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { FILE_MAX_BYTES = 256 << 20 };

void revocations_read(buffer *out)
{
    AUTO_FREE char *path = settings_home_path("revoked");
    failure why;
    if (access(path, F_OK) == 0 && !file_read(path, FILE_MAX_BYTES, out, &why))
        log_write(LEVEL_ERROR, NULL, "%s", why.message);
}

void revocations_add(const char *key_hash, const char *label)
{
    AUTO_FREE char *path = settings_home_path("revoked");
    AUTO_FREE char *line = text_format("%s %s\n", key_hash, label);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || !file_write_all(fd, line, strlen(line)))
        log_write(LEVEL_ERROR, NULL, "cannot write %s (%m): a restore would revive the key %s",
                  path, label);
}
