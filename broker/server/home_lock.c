#include "broker/server/home_lock.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

bool home_lock_take(digest *home_id, failure *why)
{
    AUTO_FREE char *folder = settings_home_path("run");
    AUTO_FREE char *path = settings_home_path("run/broker.lock");
    if (!folder_make(folder, why))
        return false;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail(why, KIND_INVALID_REQUEST, "cannot open %s: %s", path, strerror(errno));
    if (flock(fd, LOCK_EX | LOCK_NB) != 0)
        return fail(why, KIND_INVALID_REQUEST,
                    "another broker uses %s; give a standby its own ASKQ_HOME", folder);

    /* A lock belongs to one file in one running kernel. */
    AUTO_BUFFER buffer identity = {0};
    if (!file_read("/proc/sys/kernel/random/boot_id", 64, &identity, why))
        return false;
    buffer_printf(&identity, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    *home_id = digest_of(identity.data, identity.size);
    return true;
}
