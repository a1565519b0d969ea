#include "sandbox/scratch.h"
#include "common/digest.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define PREFIX "askq-scratch-"

enum { DEPTH_MAX = 16, ABANDONED_AFTER_S = 10 };

struct scratch {
    char *path;
    int fd; /* locked for as long as the worker lives */
};

static void close_listing(DIR **listing)
{
    if (*listing)
        closedir(*listing);
}

#define AUTO_LISTING __attribute__((cleanup(close_listing)))

static DIR *open_listing(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (fd >= 0 && !listing)
        close(fd);
    return listing;
}

static const char *next_name(DIR *listing)
{
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            return entry->d_name;
    return NULL;
}

/* Removes a file or an empty folder. A folder that stays is opened up, whatever mode it had. */
static bool remove_leaf(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0)
        return true;
    if (errno != EISDIR)
        return false;
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return true;
    if (fchmodat(parent, name, S_IRWXU, 0) != 0)
        log_write(LEVEL_WARNING, NULL, "cannot remove a block's folder: %s", strerror(errno));
    return false;
}

/* Empties a folder by one level: what cannot go yet moves up into `top`. */
static bool hoist_children(int top, const char *name)
{
    AUTO_LISTING DIR *listing = open_listing(top, name);
    bool progress = false;
    for (const char *child; listing && (child = next_name(listing));)
        if (remove_leaf(dirfd(listing), child) ||
            renameat(dirfd(listing), child, top, digest_random().hex) == 0)
            progress = true;
    return progress;
}

/* A block chooses the depth, so this uses neither recursion nor long paths. */
static void remove_tree(int parent, const char *name)
{
    if (remove_leaf(parent, name))
        return;
    AUTO_LISTING DIR *top = open_listing(parent, name);
    for (bool progress = top != NULL; progress; rewinddir(top)) {
        progress = false;
        for (const char *child; (child = next_name(top));)
            if (remove_leaf(dirfd(top), child) || hoist_children(dirfd(top), child))
                progress = true;
    }
    (void)unlinkat(parent, name, AT_REMOVEDIR);
}

static void remove_if_abandoned(int parent, const char *name)
{
    AUTO_CLOSE int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    /* A young folder may belong to a worker that is about to lock it. */
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
        time(NULL) - status.st_mtime > ABANDONED_AFTER_S && flock(fd, LOCK_EX | LOCK_NB) == 0)
        remove_tree(parent, name);
}

static void sweep(const char *parent)
{
    AUTO_LISTING DIR *listing = opendir(parent);
    for (const char *name; listing && (name = next_name(listing));)
        if (text_starts_with(name, PREFIX))
            remove_if_abandoned(dirfd(listing), name);
}

scratch *scratch_new(const char *parent, failure *why)
{
    sweep(parent);
    AUTO_FREE char *pattern = text_format("%s/" PREFIX "XXXXXX", parent);
    scratch *self = NEW(scratch);
    self->path = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    self->fd = self->path ? open(self->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    /* A jail that has left root must cross this folder to reach its own by its full path. */
    if (self->fd < 0 || flock(self->fd, LOCK_EX) != 0 ||
        fchmod(self->fd, S_IRWXU | S_IXGRP | S_IXOTH) != 0) {
        fail(why, KIND_SANDBOX_FAILED, "cannot make a folder in %s (setting sandbox_scratch): %s",
             parent, strerror(errno));
        scratch_destroy(&self);
    }
    return self;
}

void scratch_destroy(scratch **self)
{
    if (!*self)
        return;
    if ((*self)->path)
        remove_tree(AT_FDCWD, (*self)->path);
    memory_close_fd(&(*self)->fd);
    free((*self)->path);
    free(*self);
    *self = NULL;
}

const char *scratch_path(const scratch *self)
{
    return self->path;
}

int scratch_add(const scratch *self, const char *name, failure *why)
{
    bool made = mkdirat(self->fd, name, S_IRWXU) == 0;
    int fd = made ? openat(self->fd, name, O_PATH | O_CLOEXEC) : -1;
    if (fd < 0)
        fail(why, KIND_OVERLOADED, "the sandbox cannot make a folder in %s: %s", self->path,
             strerror(errno));
    return fd;
}

void scratch_remove(const scratch *self, const char *name)
{
    remove_tree(self->fd, name);
}

typedef struct {
    scratch_visitor *visit;
    void *context;
    failure *why;
} walk;

/* The block may be running, so an entry can vanish. One that it hides is not let pass. */
static bool vanished_or_fail(const walk *self, const char *path)
{
    if (errno == ENOENT || errno == ENOTDIR)
        return true;
    return fail(self->why, KIND_SANDBOX_FAILED, "the block made a folder that cannot be read: %s",
                path);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEPTH_MAX */
static bool walk_folder(const walk *self, int parent, const char *name, const char *path, int depth)
{
    if (depth > DEPTH_MAX)
        return fail(self->why, KIND_SANDBOX_FAILED, "the block nested folders more than %d deep",
                    DEPTH_MAX);
    AUTO_LISTING DIR *listing = open_listing(parent, name);
    if (!listing)
        return vanished_or_fail(self, path);
    for (const char *child; (child = next_name(listing));) {
        AUTO_FREE char *child_path = text_format("%s%s%s", path, *path ? "/" : "", child);
        scratch_entry entry = {.folder_fd = dirfd(listing), .name = child, .path = child_path};
        if (fstatat(entry.folder_fd, child, &entry.status, AT_SYMLINK_NOFOLLOW) != 0) {
            if (vanished_or_fail(self, path))
                continue;
            return false;
        }
        if (!self->visit(&entry, self->context, self->why))
            return false;
        if (S_ISDIR(entry.status.st_mode) &&
            !walk_folder(self, entry.folder_fd, child, child_path, depth + 1))
            return false;
    }
    return true;
}

bool scratch_walk(const scratch *self, const char *name, scratch_visitor *visit, void *context,
                  failure *why)
{
    return walk_folder(&(walk){visit, context, why}, self->fd, name, "", 0);
}

typedef struct {
    const block_limits *limits;
    size_t bytes;
    size_t files;
} usage;

static bool count_entry(const scratch_entry *entry, void *context, failure *why)
{
    usage *used = context;
    if (S_ISREG(entry->status.st_mode))
        used->bytes += (size_t)entry->status.st_size;
    if (used->bytes > used->limits->folder_bytes)
        return fail(why, KIND_SANDBOX_FAILED,
                    "the block wrote more than %zu MiB to its folder (setting sandbox_folder_mb). "
                    "Write less: an output needs no file",
                    used->limits->folder_bytes / MIB);
    if (++used->files > used->limits->file_count)
        return fail(why, KIND_SANDBOX_FAILED,
                    "the block made more than %zu files and folders (setting sandbox_files). "
                    "Write fewer files",
                    used->limits->file_count);
    return true;
}

bool scratch_check(const scratch *self, const char *name, const block_limits *limits, failure *why)
{
    return scratch_walk(self, name, count_entry, &(usage){.limits = limits}, why);
}
