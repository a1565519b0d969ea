#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_READ_BYTES = 64 << 10 };

static bool fail_on(failure *why, const char *action, const char *path)
{
    return fail(why, KIND_INVALID_REQUEST, "cannot %s %s: %s", action, path, strerror(errno));
}

/* The buffer moves only when it is full. A move leaves a copy in freed memory, where the caller
 * could not wipe a key before forking a jail. */
static bool read_to_end(int fd, const char *name, size_t max_bytes, buffer *out, failure *why)
{
    size_t start = out->size;
    buffer_reserve(out, FIRST_READ_BYTES);
    for (;;) {
        char *end = buffer_reserve(out, 1);
        ssize_t got = read(fd, end, out->capacity - out->size - 1);
        if (got == 0)
            return true;
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return fail_on(why, "read", name);
        out->size += (size_t)got;
        out->data[out->size] = '\0';
        if (out->size - start > max_bytes)
            return fail(why, KIND_INVALID_REQUEST, "%s is larger than the limit of %zu bytes", name,
                        max_bytes);
    }
}

bool file_read(const char *path, size_t max_bytes, buffer *out, failure *why)
{
    if (text_equal(path, "-"))
        return read_to_end(STDIN_FILENO, "standard input", max_bytes, out, why);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_on(why, "read", path);
    return read_to_end(fd, path, max_bytes, out, why);
}

bool file_read_text(const char *path, size_t max_bytes, buffer *out, failure *why)
{
    static const char mark[] = "\uFEFF";
    size_t start = out->size;
    if (!file_read(path, max_bytes, out, why))
        return false;
    char *text = out->data + start;
    if (text_starts_with(text, mark)) {
        memmove(text, text + strlen(mark), out->size - start - strlen(mark));
        buffer_truncate(out, out->size - strlen(mark));
    }
    return true;
}

bool file_write_all(int fd, const void *data, size_t size)
{
    const char *rest = data;
    while (size > 0) {
        ssize_t written = write(fd, rest, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        rest += written;
        size -= (size_t)written;
    }
    return true;
}

bool file_replace(const char *path, const void *data, size_t size, mode_t mode, failure *why)
{
    AUTO_FREE char *draft = text_format("%s.XXXXXX", path);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return fail_on(why, "write", path);
    if (fchmod(fd, mode) == 0 && file_write_all(fd, data, size) && fsync(fd) == 0 &&
        rename(draft, path) == 0)
        return true;
    fail_on(why, "write", path);
    unlink(draft);
    return false;
}

bool file_touch(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return fd >= 0 && futimens(fd, NULL) == 0;
}

bool folder_make(const char *path, failure *why)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = ENOTDIR;
        return S_ISDIR(status.st_mode) || fail_on(why, "use the folder", path);
    }
    AUTO_FREE char *copy = text_copy(path);
    const char *parent = dirname(copy);
    if (!text_equal(parent, path) && !folder_make(parent, why))
        return false;
    return mkdir(path, 0700) == 0 || errno == EEXIST || fail_on(why, "make the folder", path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    enum { WALK_DESCRIPTORS = 16 };
    nftw(path, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
}

char *path_beside_program(const char *relative)
{
    /* The link is read, not resolved, so that this still works once an upgrade has replaced the
     * running program's file. */
    char program[4096] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return text_copy(relative);
    return text_format("%s/%s", dirname(program), relative);
}
