#include "broker/server/disk_watch.h"
#include "broker/store/results/disk_space.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/settings.h"
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BALLAST_BYTES = 8 << 20,
    BALLAST_SLICE_BYTES = 1 << 20,
    SURVEY_EVERY_MS = 1000,
    REWRITE_AT_MOST_EVERY_MS = 60000,
};

static int64_t size_of_log(void)
{
    AUTO_FREE char *path = settings_home_path("redis/appendonlydir");
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    int64_t size = 0;
    struct stat facts;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (fstatat(dirfd(folder), entry->d_name, &facts, 0) == 0 && S_ISREG(facts.st_mode))
            size += facts.st_size;
    closedir(folder);
    return size;
}

static void adjust_ballast(disk_space space, bool has_room)
{
    AUTO_FREE char *path = settings_home_path("run/ballast");
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC | (has_room ? O_CREAT : 0), 0600);
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) != 0)
        return;
    off_t wanted = space.reserve / 2 < BALLAST_BYTES ? space.reserve / 2 : BALLAST_BYTES;
    off_t less = facts.st_size > BALLAST_SLICE_BYTES ? facts.st_size - BALLAST_SLICE_BYTES : 0;
    if (has_room && facts.st_size < wanted)
        (void)!fallocate(fd, 0, 0, wanted);
    else if (!has_room)
        (void)!ftruncate(fd, less);
}

void disk_watch_look(disk_watch *self)
{
    AUTO_FREE char *home = settings_home_path("");
    disk_space space = disk_space_at(home);
    if (space.total == 0)
        return;
    bool surveys = clock_monotonic_ms() >= self->next_survey_ms;
    if (surveys) {
        self->next_survey_ms = clock_monotonic_ms() + SURVEY_EVERY_MS;
        self->log_bytes = size_of_log();
    }
    /* Redis rewrites its log into a second file, which is at most as large. */
    int64_t needed = space.reserve + self->log_bytes;
    bool has_room = space.free >= needed;
    if (space.free < BALLAST_SLICE_BYTES / 2)
        adjust_ballast(space, false);
    else if (surveys && space.free >= needed + BALLAST_BYTES)
        adjust_ballast(space, true);
    self->rewrite_would_help =
        !has_room && space.free > self->log_bytes && self->log_bytes > BALLAST_SLICE_BYTES;
    self->shortage = has_room ? (short_text){""}
                              : short_format("the disk of the home is full: it has %" PRId64
                                             " MiB free and needs %" PRId64
                                             " (ASKQ_DISK_RESERVE_MB and Redis's log)",
                                             space.free >> 20, (needed >> 20) + 1);
}

bool disk_watch_take_rewrite(disk_watch *self)
{
    if (!self->rewrite_would_help || clock_monotonic_ms() < self->next_rewrite_ms)
        return false;
    self->next_rewrite_ms = clock_monotonic_ms() + REWRITE_AT_MOST_EVERY_MS;
    return true;
}
