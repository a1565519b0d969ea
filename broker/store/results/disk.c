/* A result store in a folder. A file is named by a record only once it is synced, so a file that
 * was half written is never read, and needs no renaming. */
#include "broker/store/results/backend.h"
#include "broker/store/results/disk_space.h"
#include "common/file.h"
#include "common/text.h"
#include "proto/message.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    backend base;
    char *root;
} disk;

static const char *root_of(const backend *self)
{
    return ((const disk *)self)->root;
}

static bool cannot(const char *verb, const char *path, failure *why)
{
    return fail(why, KIND_OVERLOADED, "cannot %s %s: %m", verb, path);
}

static bool sync_folder(const char *path, failure *why)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (fd >= 0 && fsync(fd) == 0) || cannot("sync", path, why);
}

static bool has_room(const char *root, size_t size, failure *why)
{
    disk_space space = disk_space_at(root);
    return space.total == 0 || space.free - (int64_t)size >= space.reserve ||
           fail(why, KIND_OVERLOADED,
                "the disk of %s is full: %" PRId64 " MiB are kept free (ASKQ_DISK_RESERVE_MB); "
                "make room, or use `askq delete`",
                root, space.reserve >> 20);
}

static bool put_file(backend *self, const char *folder, const char *name, const bytes *content,
                     failure *why)
{
    AUTO_FREE char *place = text_format("%s/%s", root_of(self), folder);
    AUTO_FREE char *path = text_format("%s/%s", place, name);
    bool is_new = access(place, F_OK) != 0;
    if (is_new && !folder_make(place, why))
        return false;
    if ((is_new && !sync_folder(root_of(self), why)) ||
        !has_room(root_of(self), bytes_size(content), why))
        return false;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || !file_write_all(fd, bytes_data(content), bytes_size(content)) ||
        fdatasync(fd) != 0)
        return cannot("write", path, why);
    return sync_folder(place, why);
}

static bool get_file(backend *self, const char *folder, const char *name, bytes **content,
                     failure *why)
{
    AUTO_FREE char *path = text_format("%s/%s/%s", root_of(self), folder, name);
    struct stat facts;
    if (stat(path, &facts) != 0)
        return errno == ENOENT || cannot("read", path, why);
    AUTO_BUFFER buffer read = {0};
    buffer_reserve(&read, facts.st_size < WORKER_BODY_MAX_BYTES ? (size_t)facts.st_size : 0);
    if (!file_read(path, WORKER_BODY_MAX_BYTES, &read, why))
        return false;
    *content = bytes_from_buffer(&read);
    return true;
}

static int compare_entries(const struct dirent **left, const struct dirent **right)
{
    return strcmp((*left)->d_name, (*right)->d_name);
}

static bool list_names(backend *self, const char *folder, const char *after, int limit,
                       text_list *names, failure *why)
{
    AUTO_FREE char *path = text_format("%s/%s", root_of(self), folder ? folder : "");
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, compare_entries);
    if (count < 0)
        return errno == ENOENT || cannot("list", path, why);
    for (int index = 0; index < count; index++) {
        AUTO_FREE struct dirent *entry = entries[index];
        if (entry->d_name[0] != '.' && strcmp(entry->d_name, after) > 0 && limit-- > 0)
            text_list_add(names, entry->d_name);
    }
    return true;
}

static bool remove_folder(backend *self, const char *folder, failure *why)
{
    AUTO_FREE char *place = text_format("%s/%s", root_of(self), folder);
    AUTO_TEXTS text_list names = {0};
    if (!list_names(self, folder, "", INT32_MAX, &names, why))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = text_format("%s/%s", place, names.items[i]);
        if (unlink(path) != 0 && errno != ENOENT)
            return cannot("remove", path, why);
    }
    return rmdir(place) == 0 || errno == ENOENT || cannot("remove", place, why);
}

static void destroy(backend *self)
{
    free(((disk *)self)->root);
    free(self);
}

backend *disk_backend_new(const char *path, failure *why)
{
    if (path[0] != '/') {
        fail(why, KIND_INVALID_REQUEST,
             "ASKQ_RESULT_STORE must be a folder's absolute path, s3://BUCKET/PREFIX or redis");
        return NULL;
    }
    disk *self = NEW(disk);
    *self = (disk){{put_file, get_file, remove_folder, list_names, destroy}, text_copy(path)};
    return &self->base;
}
