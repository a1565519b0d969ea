#include "executor/source/sqlite_side_files.h"
#include "common/memory.h"
#include "common/text.h"
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From SQLite's file format. */
enum { READ_VERSION_OFFSET = 19, WAL_VERSION = 2, SHARED_LOCK_START = 0x40000002 };
enum { SHARED_LOCK_BYTES = 510, LOCK_TRIES = 100, LOCK_RETRY_US = 1000 };
static const char magic[] = "SQLite format 3";

static bool uses_log(int database, const char *log_path)
{
    char header[READ_VERSION_OFFSET + 1];
    if (pread(database, header, sizeof header, 0) != sizeof header ||
        memcmp(header, magic, sizeof magic) != 0)
        return false;
    struct stat log;
    return header[READ_VERSION_OFFSET] == WAL_VERSION ||
           (lstat(log_path, &log) == 0 && log.st_size > 0);
}

/* The last connection to close deletes the log and its index, unless a reader has this lock. SQLite
 * takes the same one as it opens the file, and releases both as one. */
static void take_readers_lock(int database)
{
    struct flock lock = {.l_type = F_RDLCK,
                         .l_whence = SEEK_SET,
                         .l_start = SHARED_LOCK_START,
                         .l_len = SHARED_LOCK_BYTES};
    for (int tries = 0; tries < LOCK_TRIES && fcntl(database, F_SETLK, &lock) != 0; tries++)
        usleep(LOCK_RETRY_US);
}

/* With the database's owner and mode, as SQLite does, or its own program could be locked out. */
static void make_if_missing(const char *path, const struct stat *database)
{
    mode_t mode = database->st_mode & 0777;
    AUTO_CLOSE int fd = open_without_links(path, O_WRONLY | O_CREAT | O_EXCL, mode);
    if (fd < 0)
        return;
    if (geteuid() == 0 && fchown(fd, database->st_uid, database->st_gid) != 0)
        return;
    fchmod(fd, mode);
}

/* A jail that could make files in the folder could also read those that are there. */
static void make_log_files(const char *path, const char *log_path, const char *index_path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    int database = open_without_links(path, O_RDONLY | O_NONBLOCK, 0);
    if (database < 0 || !uses_log(database, log_path)) {
        memory_close_fd(&database);
        return;
    }
    /* The descriptor stays open for good: closing it would drop all this process's locks. */
    take_readers_lock(database);
    make_if_missing(log_path, &status);
    make_if_missing(index_path, &status);
}

void sqlite_allow_files(const source_config *config, file_jail *jail)
{
    file_jail_allow_file(jail, config->target, PATHS_READ);
    if (config->options->immutable)
        return;
    AUTO_FREE char *journal_path = text_format("%s-journal", config->target);
    AUTO_FREE char *log_path = text_format("%s-wal", config->target);
    AUTO_FREE char *index_path = text_format("%s-shm", config->target);
    make_log_files(config->target, log_path, index_path);
    file_jail_allow_file(jail, journal_path, PATHS_READ);
    file_jail_allow_file(jail, log_path, PATHS_READ);
    file_jail_allow_file(jail, index_path, PATHS_WRITE);
}

void sqlite_drop_locks(const source_config *config)
{
    /* Closing any descriptor of a file does it. */
    int database = open(config->target, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    memory_close_fd(&database);
}
