#include "broker/store/results/disk_space.h"
#include "common/settings.h"
#include <sys/statvfs.h>

disk_space disk_space_at(const char *path)
{
    struct statvfs facts;
    if (statvfs(path, &facts) != 0)
        return (disk_space){0};
    disk_space space = {.total = (int64_t)(facts.f_blocks * facts.f_frsize),
                        .free = (int64_t)(facts.f_bavail * facts.f_frsize),
                        .reserve = setting_integer("disk_reserve_mb") << 20};
    if (!setting_is_given("disk_reserve_mb") && space.reserve > space.total / 10)
        space.reserve = space.total / 10;
    return space;
}
