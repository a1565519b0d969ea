#include "broker/server/disk_watch.h"
#include "broker/store/results/disk_space.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/settings.h"
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEADROOM_BYTES = 8 << 20,
    BALLAST_BYTES = 1 << 20,
    REWRITE_SPARE_BYTES = 1 << 20,
    STAT_BLOCK_BYTES = 512,
    REWRITE_AT_MOST_EVERY_MS = 60000,
};

/* Blocks past a file's end are the file's own, so no other program can take them from Redis. */
static void keep_headroom(int folder, const char *name, const struct stat *facts, off_t wanted)
{
    if (facts->st_blocks * STAT_BLOCK_BYTES - facts->st_size >= wanted / 4 * 3)
        return;
    AUTO_CLOSE int fd = openat(folder, name, O_WRONLY | O_CLOEXEC);
    (void)!fallocate(fd, FALLOC_FL_KEEP_SIZE, facts->st_size, wanted);
}

/* Gives the size of Redis's log, after making room for it to grow by `headroom`. */
static int64_t tend_log(off_t headroom)
{
    AUTO_FREE char *path = settings_home_path("redis/appendonlydir");
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    int64_t size = 0;
    struct stat facts;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (fstatat(dirfd(folder), entry->d_name, &facts, 0) != 0 || !S_ISREG(facts.st_mode))
            continue;
        size += facts.st_size;
        if (fnmatch("*.incr.aof", entry->d_name, 0) == 0)
            keep_headroom(dirfd(folder), entry->d_name, &facts, headroom);
    }
    closedir(folder);
    return size;
}

static void keep_ballast(void)
{
    AUTO_FREE char *path = settings_home_path("run/ballast");
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0600);
    if (fd >= 0)
        (void)!fallocate(fd, 0, 0, BALLAST_BYTES);
}

void disk_watch_look(disk_watch *self)
{
    AUTO_FREE char *home = settings_home_path("");
    disk_space space = disk_space_at(home);
    if (space.total == 0)
        return;
    int64_t log_bytes =
        tend_log(space.reserve / 2 < HEADROOM_BYTES ? space.reserve / 2 : HEADROOM_BYTES);
    /* Redis rewrites its log into a second file, which is at most as large. */
    int64_t needed = space.reserve + log_bytes;
    bool has_room = space.free >= needed;
    if (space.free >= needed + BALLAST_BYTES)
        keep_ballast();
    self->rewrite_fits = space.free > log_bytes + REWRITE_SPARE_BYTES;
    self->rewrite_would_help = !has_room && log_bytes > REWRITE_SPARE_BYTES;
    self->shortage = has_room ? (short_text){""}
                              : short_format("the disk of the home is full: it has %" PRId64
                                             " MiB free and needs %" PRId64
                                             " (ASKQ_DISK_RESERVE_MB and Redis's log)",
                                             space.free >> 20, (needed >> 20) + 1);
}

bool disk_watch_take_rewrite(disk_watch *self, bool much_was_deleted)
{
    self->rewrite_is_owed |= much_was_deleted;
    bool is_due = self->rewrite_is_owed ||
                  (self->rewrite_would_help && clock_monotonic_ms() >= self->next_rewrite_ms);
    /* A rewrite also begins a new file of the log, for which nothing is set aside yet. */
    if (!is_due || !self->rewrite_fits)
        return false;
    self->rewrite_is_owed = false;
    self->next_rewrite_ms = clock_monotonic_ms() + REWRITE_AT_MOST_EVERY_MS;
    return true;
}
