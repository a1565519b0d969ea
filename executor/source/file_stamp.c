#include "executor/source/file_stamp.h"
#include "common/clock.h"
#include <sys/stat.h>

/* A file system that keeps whole seconds ticks at least every two; any other, every 16 ms. */
enum { COARSE_TICK_US = 2000000, FINE_TICK_US = 50000, NS_PER_SECOND = 1000000000 };

file_stamp file_stamp_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (file_stamp){0};
    return (file_stamp){status.st_dev, status.st_ino, status.st_size,
                        status.st_ctim.tv_sec * INT64_C(1000000000) + status.st_ctim.tv_nsec};
}

bool file_stamp_same_file(file_stamp one, file_stamp other)
{
    return one.device == other.device && one.inode == other.inode;
}

bool file_stamp_equal(file_stamp one, file_stamp other)
{
    return file_stamp_same_file(one, other) && one.size == other.size &&
           one.changed_ns == other.changed_ns;
}

bool file_stamp_is_fresh(file_stamp self)
{
    int64_t tick_us = self.changed_ns % NS_PER_SECOND == 0 ? COARSE_TICK_US : FINE_TICK_US;
    return clock_wall_us() - self.changed_ns / 1000 < tick_us;
}
